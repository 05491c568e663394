"""Audits as HTML: one self-contained page, or a fragment for a notebook."""

import base64
import io
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from propfair.atomic import write_text
from propfair.report.escaping import printable
from propfair.report.scene import Scene
from propfair.report.setting import Setting
from propfair.report.summary import Preface, Summary
from propfair.report.text import number

if TYPE_CHECKING:
    from propfair.report.audit_figure import Picture

_NOTEBOOK_ROWS = 200
_PAGE_ROWS = 4000  # for all its audits together
_PAGE_BYTES, _PICTURE_BYTES = 1_950_000, 1_300_000  # the same
_LONGEST_TEXT = 1500  # characters


def _clipped(value: object) -> str:
    text = printable(value)
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"


def _encoded(figure: "Picture", most: int) -> str:
    """As a PNG of 256 colours in base 64, which is shrunk until it has at most so many bytes."""
    from PIL import Image

    image = Image.open(io.BytesIO(figure.png(130))).convert("RGB")
    while True:
        file = io.BytesIO()
        image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
            file, "png"
        )
        if len(text := base64.b64encode(file.getvalue()).decode()) <= most or image.width < 100:
            return text
        image = image.resize((image.width * 4 // 5, image.height * 4 // 5))


def _render(template: str, setting: Setting, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("propfair.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "printable": _clipped}
    return environment.get_template(template).render(setting=setting, **values)


def write_page(
    path: str | PathLike[str],
    name: str,
    scenes: Sequence[Scene],
    setting: Setting,
    results: Sequence[Summary],
    preface: Preface | None = None,
) -> None:
    from propfair.report.audit_figure import audit_figure

    pairs = zip(scenes, results, strict=True)
    figures = (audit_figure([scene], [result], titled=False) for scene, result in pairs)
    images = [_encoded(figure, _PICTURE_BYTES // len(results)) for figure in figures]
    parts = {"name": name, "results": results, "images": images, "preface": preface}
    most = _PAGE_ROWS // len(results)
    while (
        len((page := _render("page.html", setting, most=most, **parts)).encode()) > _PAGE_BYTES
        and most
    ):
        most //= 2  # long ids leave room for fewer rows
    write_text(path, page)


def fragment(setting: Setting, result: Summary) -> str:
    return _render("fragment.html", setting, result=result, most=_NOTEBOOK_ROWS)
