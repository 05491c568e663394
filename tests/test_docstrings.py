"""Every public name has a NumPy-style docstring, with an example that runs."""

import doctest
import inspect
import re
from enum import Enum
from functools import cached_property
from typing import Unpack, get_args, get_origin

import pytest

import propfair as pf

CLASSES = [name for name in pf.__all__ if inspect.isclass(getattr(pf, name))]
FUNCTIONS = [name for name in pf.__all__ if name not in CLASSES]


def sections(name):
    """The text under each heading of a name's own docstring."""
    _, *parts = re.split(
        r"(?m)^(\w[\w ]*)\n-{3,}$", inspect.cleandoc(getattr(pf, name).__doc__ or "")
    )
    return dict(zip(parts[::2], parts[1::2], strict=True))


def parameters(function):
    for parameter in inspect.signature(function).parameters.values():
        if get_origin(parameter.annotation) is Unpack:
            yield from get_args(parameter.annotation)[0].__annotations__
        else:
            yield parameter.name


@pytest.mark.parametrize("name", pf.__all__)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_examples(sections(name).get("Examples", ""))
    assert any(example.want for example in examples), "no example shows a result"
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for test in doctest.DocTestFinder().find(getattr(pf, name), globs={"__name__": "__main__"}):
        assert not runner.run(test).failed, test.name
    assert runner.tries >= len(examples)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_describes_its_parameters_and_its_result(name):
    found = sections(name)
    entries = re.findall(r"(?m)^[^\s:][^:\n]*", found.get("Parameters", ""))
    described = re.findall(r"\w+", " ".join(entries))
    assert [x for x in parameters(getattr(pf, name)) if x not in described] == []
    assert found.get("Returns", "").strip()


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_describes_its_attributes(name):
    plain = issubclass(getattr(pf, name), Exception | Enum)
    assert plain or sections(name).keys() & {"Attributes", "Parameters"}


@pytest.mark.parametrize("name", CLASSES)
def test_public_methods_and_properties_have_docstrings(name):
    kind = getattr(pf, name)
    bare = [
        attribute
        for base in kind.__mro__
        if base.__module__.startswith("propfair.")
        for attribute, member in vars(base).items()
        if inspect.isfunction(member)
        or isinstance(member, property | cached_property | classmethod | staticmethod)
        if not attribute.startswith("_") and not inspect.getdoc(getattr(kind, attribute))
    ]
    assert bare == []
