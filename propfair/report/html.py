"""Audits as HTML: one self-contained page, or a fragment for a notebook."""

import base64
from collections.abc import Sequence
from os import PathLike
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from propfair.atomic import write_text
from propfair.report.escaping import printable
from propfair.report.projection import Scene
from propfair.report.setting import Setting
from propfair.report.summary import Preface, Summary
from propfair.report.text import number

_NOTEBOOK_ROWS = 200
_PAGE_ROWS = 4000  # for all its audits together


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
    scenes: Sequence[Scene],
    setting: Setting,
    results: Sequence[Summary],
    preface: Preface | None = None,
) -> None:
    from propfair.report.audit_figure import audit_figure

    pairs = zip(scenes, results, strict=True)
    figures = (audit_figure([scene], [result], titled=False) for scene, result in pairs)
    images = [base64.b64encode(figure.png(130)).decode() for figure in figures]
    most = _PAGE_ROWS // len(results)
    page = _render(
        "page.html", setting, name=name, results=results, images=images, preface=preface, most=most
    )
    write_text(path, page)


def fragment(setting: Setting, result: Summary) -> str:
    return _render("fragment.html", setting, result=result, most=_NOTEBOOK_ROWS)
