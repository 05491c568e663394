"""What a loss and an axiom share: a name, and shortcuts that are never inherited."""

from typing import Any, ClassVar

from propfair.errors import InputError


class Definition:
    """A shortcut is a claim about one definition, and a subclass may have changed that. So each
    class has only the shortcuts that its own body declares.
    """

    name: str = ""  # by default, that of the class
    _own: ClassVar[dict[str, Any]] = {}  # each attribute that is not inherited, with its default

    def __init_subclass__(cls, own: str = "") -> None:
        cls._own = cls._own | {attribute: vars(cls)[attribute] for attribute in own.split()}
        for attribute, default in (cls._own | {"name": cls.__name__}).items():
            if attribute not in vars(cls):
                setattr(cls, attribute, default)

    def declares(self, shortcut: str) -> bool:
        """Whether an optional method counts. An inherited one can still be called by its class."""
        return shortcut in vars(type(self))

    def check_shortcuts(self) -> None:
        """A shortcut that `__init__` sets would reach every subclass."""
        for shortcut in {"exact", "shared", "at_most", "question"} & vars(self).keys():
            raise InputError(f"{self} must set {shortcut} in its class body, not on the object")

    @property
    def is_built_in(self) -> bool:
        """Whether the checker can be expected to know it by name."""
        return type(self).__module__.startswith("propfair.")

    def __str__(self) -> str:
        return self.name
