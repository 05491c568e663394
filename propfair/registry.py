"""The losses, axioms and engines by name. Each is a file, so adding a file adds it everywhere.

A name is that of its file. No file is imported before its name is asked for.
"""

import os
import pkgutil
import sys
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from propfair.errors import InputError


class Registry:
    def __init__(self, noun: str, *packages: str) -> None:
        self.noun, self._import = noun, cache(import_module)
        folders = {name: Path(__file__).parent / name.replace(".", "/") for name in packages}
        self.modules = {
            found.name.replace("_plus", "+").replace("_", "-"): f"propfair.{package}.{found.name}"
            for package, folder in folders.items()
            for found in pkgutil.iter_modules([str(folder)])
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self.modules)

    def path(self, name: object) -> str:
        if (known := plain_name(str(name))) not in self.modules:
            raise InputError(f"unknown {self.noun} {name!r}: choose {', '.join(self)}")
        return self.modules[known]

    def module(self, name: object) -> Any:
        return self._import(self.path(name))

    def find(self, given: object, kind: type[Any]) -> Any:
        """A `kind` from its name, from a user's `module:name`, or as it is."""
        if isinstance(given, str):
            given = self._named(given)
        if isinstance(given, type) and issubclass(given, kind):
            raise InputError(f"{given.__name__} is a class: pass an object, {given.__name__}(...)")
        if not isinstance(given, kind):
            choices = f"{', '.join(self)}, or a pf.{self.noun.title()} of your own"
            raise InputError(f"{given!r:.60} is no {self.noun} for this: choose {choices}")
        return given

    def _named(self, text: str) -> Any:
        """A file that gives a class has a family of definitions, with names such as `file:0.5`."""
        name, colon, number = text.partition(":")
        if colon and (plain_name(name) not in self.modules or number.strip().isidentifier()):
            return imported(text)
        found = vars(self.module(name))[self.noun.upper()]
        if not isinstance(found, type):
            if colon:
                raise InputError(f"the {self.noun} {name} takes no number")
            return found
        try:
            parameter = Fraction(number)
        except (ValueError, ZeroDivisionError):
            raise InputError(f"the {self.noun} {name} needs a number, as in {name}:0.5") from None
        return found(parameter)


def plain_name(name: str) -> str:
    return name.strip().lower().replace("_", "-").replace("k-me", "kme")


def imported(name: str) -> Any:
    """What `module:name` stands for. The module may be in the current folder."""
    module, _, attribute = name.strip().rpartition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # a console script, unlike `python -m`, does not look there
    try:
        return getattr(import_module(module.removesuffix(".py")), attribute)
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"cannot load {name}: {error}") from None


LOSSES = Registry("loss", "losses")
LABEL_AXIOMS = Registry("axiom", "audit.labels")
CENTER_AXIOMS = Registry("axiom", "audit.centers")
AXIOMS = Registry("axiom", "audit.labels", "audit.centers")
ENGINES = Registry("solver", "solvers.engines")
