"""Which keys of a file are read. None that might change its claim is passed over in silence."""

from difflib import get_close_matches

from .reading import File, Refused, require

COMMON = ["format", "claim", "value", "lower", "upper", "counts", "distances", "points"]
SETTING = ["weights", "directed"]
SINCE_FORMAT_2 = [*SETTING, "quota", "coalition_weights", "coalition_center", "proof"]
NOTES = ["found_by", "notes"]  # these never bear on a claim


def ignored_keys(file: File, own: list[str]) -> list[str]:
    """The keys that a kind of claim with these of its `own` does not read."""
    known = COMMON + own + ["metric"] * ("points" in file)
    if file["format"] == 1:
        later = SINCE_FORMAT_2 + ["space"] + ["centers", "candidates"] * ("losses" in own)
        known = [key for key in known if key not in later]
    ignored = [key for key in file if key not in known]
    for key in ignored:
        if key in SINCE_FORMAT_2:
            require(key not in own, f"the key {key!a} needs format 2")
            raise Refused(f"the claim {file['claim']!a} takes no {key!a}")
        bounds = [side for side in ("value", "lower", "upper") if key.lower().startswith(side)]
        for meant in bounds or get_close_matches(key.lower(), known, 1, 0.8):
            raise Refused(f"the key {key!a} looks like a slip for {meant!a}: correct or rename it")
    return ignored


def doubtful_keys(file: File, ignored: list[str]) -> list[str]:
    """Those that might change the claim. Format 1 is closed, so none of its can."""
    return [key for key in ignored if key not in NOTES and file["format"] != 1]
