"""Audits as HTML: one self-contained page, or a fragment for a notebook."""

import base64
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from propfair.atomic import write_text
from propfair.report.escaping import printable
from propfair.report.setting import Setting
from propfair.report.summary import Summary
from propfair.report.text import number

if TYPE_CHECKING:
    from propfair.report.audit_figure import Scene

_NOTEBOOK_ROWS = 200


def _render(template: str, setting: Setting, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("propfair.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "printable": printable}
    return environment.get_template(template).render(setting=setting, **values)


def write_page(
    path: str | PathLike[str],
    name: str,
    scenes: Sequence["Scene"],
    setting: Setting,
    results: Sequence[Summary],
) -> None:
    from propfair.report.audit_figure import audit_figure

    images = [
        audit_figure([scene], [result], titled=False).png(130)
        for scene, result in zip(scenes, results, strict=True)
    ]
    encoded = [base64.b64encode(image).decode() for image in images]
    page = _render("page.html", setting, name=name, results=results, images=encoded)
    write_text(path, page)


def fragment(setting: Setting, result: Summary) -> str:
    return _render("fragment.html", setting, result=result, most=_NOTEBOOK_ROWS)
