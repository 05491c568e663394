"""The two ways in which a check fails."""


class Refused(ValueError):
    """The file is malformed or too large: nothing is confirmed and nothing refuted."""


class Refuted(Exception):
    """The claim is false."""


def require(condition: object, problem: str, error: type[Exception] = Refused) -> None:
    if not condition:
        raise error(problem)
