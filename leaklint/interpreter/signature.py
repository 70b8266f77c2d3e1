"""The parameters of a library's function, written as data."""

from __future__ import annotations

import ast
import re
from functools import cached_property
from typing import NamedTuple

_PARAMETER = re.compile(r"(?P<keywords>[\w|]+)(?: as (?P<role>\w+))?(?:=(?P<default>.+))?")


class Parameter(NamedTuple):
    position: int | None
    keywords: tuple[str, ...]
    default: object = None


class Signature:
    """As in `Signature("a as table, axis=0, *, func|arg")`.

    It lists the parameters that matter, in the library's own words and order, with those that come
    before them. `as` gives the role by which a shared handler asks for one, if that is not its
    name. `|` adds the keywords of other versions. A default is a literal without commas.
    """

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """By role."""
        found: dict[str, Parameter] = {}
        positional = True
        for entry in self.text.split(", ") if self.text else ():
            if entry == "*":
                positional = False
            elif match := _PARAMETER.fullmatch(entry):
                keywords = tuple(match["keywords"].split("|"))
                default = ast.literal_eval(match["default"]) if match["default"] else None
                position = len(found) if positional else None
                found[match["role"] or keywords[0]] = Parameter(position, keywords, default)
            else:
                raise ValueError(f"`{entry}` in the signature `{self.text}` is no parameter")
        return found

    def with_keywords_of(self, other: Signature) -> Signature:
        """This signature, which also understands the keywords of another."""
        both = Signature(self.text)
        both.parameters.update(self.parameters)
        for role, theirs in other.parameters.items():
            ours = self.parameters.get(role) or Parameter(None, (role,))
            both.parameters[role] = ours._replace(keywords=(*ours.keywords, *theirs.keywords))
        return both

    @cached_property
    def first(self) -> str:
        """The role of the first parameter."""
        return next(iter(self.parameters))

    @cached_property
    def rest(self) -> Signature:
        """Without the first parameter."""
        return Signature(self.text.partition(", ")[2])
