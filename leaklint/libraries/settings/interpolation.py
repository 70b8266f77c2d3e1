"""Plain settings data: merging, and `${a.b}` as OmegaConf and DVC write it."""

from __future__ import annotations

import re

from leaklint.libraries.settings.parsing import MAX_DEPTH, MAX_VALUES, Plain
from leaklint.trace.marks import ANY

_REFERENCE = re.compile(r"\$\{([^${}]*)\}")
_WORKING_FOLDER = ("hydra:runtime.cwd", "hydra.runtime.cwd")
MAX_TEXT = 1000


def merged(base: Plain, other: Plain) -> Plain:
    result = dict(base)
    for key, new in other.items():
        old = result.get(key)
        result[key] = merged(old, new) if isinstance(old, dict) and isinstance(new, dict) else new
    return result


def nested(names: list[str], value: object) -> object:
    for name in reversed(names[:MAX_DEPTH]):
        value = {name: value}
    return value


def lookup(plain: object, names: list[str]) -> object:
    for name in names:
        if isinstance(plain, list) and name.isdecimal() and int(name) < len(plain):
            plain = plain[int(name)]
        else:
            plain = plain.get(name, ANY) if isinstance(plain, dict) else ANY
    return plain


class Interpolation:
    """What cannot be worked out, or not within the limits on a file, becomes `ANY`."""

    def __init__(self, root: Plain) -> None:
        self._root, self._left = root, 2 * MAX_VALUES

    def resolve(self, value: object, place: tuple[str, ...] = (), depth: int = 0) -> object:
        self._left -= 1
        if self._left < 0 or depth > MAX_DEPTH or value == "???":
            return ANY
        if isinstance(value, dict):
            return {k: self.resolve(v, (*place, k), depth + 1) for k, v in value.items()}
        if isinstance(value, list):
            return [self.resolve(v, (*place, str(n)), depth + 1) for n, v in enumerate(value)]
        if not isinstance(value, str) or not _REFERENCE.search(value):
            return value
        if whole := _REFERENCE.fullmatch(value):
            return self._follow(whole[1], place, depth)
        text = _REFERENCE.sub(lambda found: self._text(found[1], place, depth), value)
        return self.resolve(text, place, depth + 1) if len(text) <= MAX_TEXT else ANY

    def _text(self, reference: str, place: tuple[str, ...], depth: int) -> str:
        value = self._follow(reference, place, depth)
        return str(value)[: MAX_TEXT + 1] if isinstance(value, str | int | float) else ANY

    def _follow(self, reference: str, place: tuple[str, ...], depth: int) -> object:
        reference = reference.strip()
        if reference in _WORKING_FOLDER:
            return "."
        if reference.startswith("oc.env:") and "," in reference:
            return reference.partition(",")[2].strip(" '\"")
        name = reference.lstrip(".")
        dots = len(reference) - len(name)
        names = [*(place[:-dots] if dots else ()), *re.findall(r"[^.\[\]]+", name)]
        return self.resolve(lookup(self._root, names), tuple(names), depth + 1)
