"""The HTML templates. Whatever is put into one is escaped."""

from __future__ import annotations

import re
from functools import cache
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from leaklint.report.picture.model import AGES, Bar, Picture, Unit
from leaklint.report.text import count, inert, inert_lines, place

_LOADER = PackageLoader("leaklint.report")


def template(name: str) -> Template:
    return _environment().get_template(name)


def template_source(name: str) -> str:
    return _LOADER.get_source(_environment(), name)[0]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=_LOADER,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"inert": inert, "lines": inert_lines, "place": place, "count": count}
    environment.filters |= {"pieces": _pieces, "runs": _runs, "reach": _reach}
    return environment


def _pieces(text: str) -> list[str]:
    """Plain words and quoted code, in turn."""
    return re.split(r"`([^`]+)`", "\n".join(inert_lines(text)))


def _runs(units: str) -> list[tuple[str, int]]:
    """A CSS class and a width for each stretch of like units."""
    names = (f"age{unit}" if unit in AGES else Unit(unit).name.lower() for unit in units)
    return [(name, len(list(run))) for name, run in groupby(names)]


def _reach(bar: Bar, picture: Picture) -> str:
    """A bar in words, for a screen reader."""
    names = (
        column.name for column, units in zip(picture.columns, bar, strict=True) if units.strip()
    )
    return inert(", ".join(names))
