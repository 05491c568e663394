"""The examples in the docs run, and the reference pages are complete."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

import propfair
from propfair.cli.main import build_app, main

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
# The commands on the other pages are installs, benchmarks and long searches.
QUICK_COMMANDS = {"quickstart.md", "input.md", "results.md", "commands.md"}
WORKED = sorted((DOCS / "examples").glob("*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    is_quick = page.name in QUICK_COMMANDS or page in WORKED
    for block in re.finditer(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        language, code = block.groups()
        if language == "python":
            lines_above = "\n" * text.count("\n", 0, block.start(2))  # for the traceback
            exec(compile(lines_above + code, str(page), "exec"), namespace)
        elif language == "sh" and is_quick:
            for line in code.splitlines():
                assert main(shlex.split(line)[1:]) == 0, line
        elif language == "text" and is_quick:
            assert code in capsys.readouterr().out
    if page in WORKED:  # it shows just the pictures that it draws
        drawn = {picture.name for picture in tmp_path.glob("*.png")}
        assert {*re.findall(r"\(\.\./images/(.+?)\)", text)} == drawn


def test_every_picture_is_there_and_is_shown():
    texts = {page: page.read_text(encoding="utf-8") for page in PAGES}
    shown = {
        (page.parent / link).resolve()
        for page, text in texts.items()
        for link in re.findall(r"!\[.*?\]\((.+?)\)", text)
    }
    assert shown == {*(DOCS / "images").resolve().iterdir()}


def test_the_api_page_has_every_public_name():
    text = (DOCS / "api.md").read_text(encoding="utf-8")
    assert [name for name in propfair.__all__ if not re.search(rf"`{name}\b", text)] == []


def test_the_commands_page_has_every_command_and_the_options_of_those_it_details():
    text = (DOCS / "commands.md").read_text(encoding="utf-8")
    for name, command in get_command(build_app()).commands.items():
        assert f"`{name}`" in text
        if f"## {name}\n" in text:
            flags = [option.opts[0] for option in command.params if option.opts[0][0] == "-"]
            assert [flag for flag in flags if f"`{flag}" not in text] == []
