"""Fonts for text in any script. Matplotlib falls back only on those that it is told of."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def make_legible(figure: Figure) -> None:
    """Give each text further fonts for the characters that its own lacks."""
    for text in figure.findobj(Text):
        if not (words := text.get_text()).isascii():
            own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
            lacking = (x for x in words if x.isprintable() and not own.get_char_index(ord(x)))
            if further := [*filter(None, map(_family_with, lacking))]:
                text.set_fontfamily([*dict.fromkeys([*text.get_fontfamily(), *further])])
                text.set_fontweight("normal")  # which every family has


_added: dict[str, FT2Font] = {}  # by family


@cache
def _family_with(character: str) -> str | None:
    """One that is in use already if possible, so that a word keeps to one font."""
    for family, font in _added.items():
        if font.get_char_index(ord(character)):
            return family
    for path, font in _system_fonts():
        if font.get_char_index(ord(character)):
            font_manager.fontManager.addfont(path)  # its own list may be older than the font
            _added[font.family_name] = font
            return font.family_name
    return None


@cache
def _font_files() -> list[str]:
    """Plain ones first."""
    paths = font_manager.findSystemFonts()
    return sorted(paths, key=lambda x: ("Regular" not in x, "Sans" not in x, x))


def _system_fonts() -> Iterator[tuple[str, FT2Font]]:
    for path in _font_files():
        with suppress(OSError, RuntimeError):  # a damaged file
            if (font := FT2Font(path)).scalable and "Last" not in font.family_name:
                yield path, font
