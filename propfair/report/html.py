"""Audits as HTML: one self-contained page, or a fragment for a notebook."""

import base64
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from propfair.atomic import write_text
from propfair.report import summary as wording
from propfair.report.audits import summary_row
from propfair.report.escaping import printable
from propfair.report.setting import setting_lines
from propfair.report.text import number
from propfair.report.summary import Result

if TYPE_CHECKING:
    from propfair.report.audit_figure import Scene

_NOTEBOOK_ROWS = 200


def _render(template: str, about: Result, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("propfair.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "printable": printable}
    return environment.get_template(template).render(
        setting=setting_lines(about), quota=about["quota"], wording=wording, **values
    )


def write_page(
    path: str | PathLike[str],
    name: str,
    scenes: Sequence["Scene"],
    about: Result,
    results: Sequence[Result],
) -> None:
    from propfair.report.audit_figure import audit_figure

    images = [
        audit_figure([scene], [result], titled=False).png(130)
        for scene, result in zip(scenes, results, strict=True)
    ]
    page = _render(
        "page.html",
        about,
        name=name,
        results=results,
        summary=map(summary_row, results),
        images=[base64.b64encode(image).decode() for image in images],
    )
    write_text(path, page)


def fragment(result: Result) -> str:
    return _render("fragment.html", result, result=result, most=_NOTEBOOK_ROWS)
