"""Audits as text. Every function takes what `to_dict()` gives."""

from collections.abc import Sequence

from propfair.reading.column_roles import listing
from propfair.report import summary as wording
from propfair.report.setting import setting_text
from propfair.report.text import count, paragraph, ratio_text, table
from propfair.report.summary import Result

_ALL_IDS, _FIRST_IDS = 100, 20
_FULL_TABLE, _SHORT_TABLE = 12, 5  # rows


def audits_text(about: Result, results: Sequence[Result]) -> str:
    parts = [setting_text(about)]
    if len(results) > 1:
        parts.append(table(("audit", "ratio", "verdict", "coalition"), map(summary_row, results)))
    return "\n\n".join([*parts, *(explanation(result, about["quota"]) for result in results)])


def summary_row(result: Result) -> tuple[str, str, str, str]:
    size = count(len(result["coalition"]), "agent") if result["coalition"] else "none"
    return wording.title(result), ratio_text(result), result["verdict"], size


def explanation(result: Result, quota: int) -> str:
    lines = [wording.headline(result), paragraph(wording.meaning(result, quota), "  ")]
    if not result["coalition"]:
        return "\n".join(lines)
    rows = wording.members(result)
    lines.append(paragraph(wording.origins(result), "  "))
    if len(rows) > _FULL_TABLE:
        which = "who gain least" if result["loss"] else "with the largest distance claimed"
        ids = listing(result["coalition_ids"], _ALL_IDS if len(rows) <= _ALL_IDS else _FIRST_IDS)
        lines.append(paragraph(f"Coalition: {ids}", "  "))
        lines.append(f"  The {_SHORT_TABLE} {which}:")
        rows = sorted(rows, key=lambda row: row[-1], reverse=not result["loss"])[:_SHORT_TABLE]
    lines += [f"    {line}" for line in table(wording.member_columns(result), rows).split("\n")]
    return "\n".join(lines)
