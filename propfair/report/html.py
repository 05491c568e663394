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
from propfair.report.wronged_summary import WrongedSummary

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
    """As a PNG in base 64. If that takes over `most` bytes, it loses colours and then size."""
    from PIL import Image

    image, scale = Image.open(io.BytesIO(png := figure.png(130))).convert("RGB"), 1.0
    while len(text := base64.b64encode(png).decode()) > most and scale > 0.05:
        smaller = image.resize((int(image.width * scale), int(image.height * scale)))
        smaller.quantize(method=Image.Quantize.FASTOCTREE).save(file := io.BytesIO(), "png")
        png, scale = file.getvalue(), scale * 0.8
    return text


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
    while len((page := _render("page.html", setting, most=most, **parts)).encode()) > _PAGE_BYTES:
        if not most:
            break
        most //= 2  # long ids leave room for fewer rows
    write_text(path, page)


def fragment(setting: Setting, result: Summary) -> str:
    return _render("fragment.html", setting, result=result, most=_NOTEBOOK_ROWS)


def write_wronged_page(
    path: str | PathLike[str], name: str, figure: "Picture", result: WrongedSummary
) -> None:
    parts = {"name": name, "result": result, "image": _encoded(figure, _PICTURE_BYTES)}
    write_text(path, _render("wronged_page.html", result.setting, **parts))


def wronged_fragment(result: WrongedSummary) -> str:
    return _render("wronged.html", result.setting, result=result, image=None)
