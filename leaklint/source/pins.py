"""The scikit-learn that a project or a notebook asks for."""

from __future__ import annotations

import hashlib
import os
import re
from typing import NamedTuple

from leaklint.source.document import Document
from leaklint.source.project import Project, text_of_file

_FILES = (
    *("requirements.txt", "requirements-dev.txt", "requirements/base.txt", "constraints.txt"),
    *("pyproject.toml", "setup.py", "setup.cfg", "Pipfile"),
    *("environment.yml", "environment.yaml", "conda.yaml"),
)
_NAMED = re.compile(r"""^[^#\n]*?\bscikit[-_]learn["']?([ =<>~^!][^\n#;]*)""", re.I | re.M)
_INSTALLS = re.compile(r"^.*\b(?:pip3?|conda|mamba)\b.* install .*$", re.M)
_CLAUSE = re.compile(
    r"""[\s,"'(]*(?:=\s*["'])?(===|==|~=|<=|>=|!=|[=<>~^]|)\s*(\d+)\.(\d+)(\.\d+)?[\w.*]*"""
)


class Pin(NamedTuple):
    """`newest` is the latest release that is allowed. `read` maps each file to its SHA-256."""

    newest: tuple[int, int] | None
    read: dict[str, str | None]


def scikit_learn_pin(document: Document, project: Project) -> Pin:
    read: dict[str, str | None] = {}
    texts = [line for cell in document.cells for line in _INSTALLS.findall(cell.text)]
    for folder in project.folders_above(document.path):
        for path in (os.path.join(folder, name) for name in _FILES):
            content = text_of_file(path)
            if content or not os.path.exists(path):
                read[path] = hashlib.sha256(content).hexdigest() if content else None
            texts.append(content.decode(errors="replace"))
    limits = [limit for text in texts for spec in _NAMED.findall(text) for limit in _limits(spec)]
    return Pin(min(limits, default=None), read)


def _limits(specifier: str) -> list[tuple[int, int]]:
    found, position = [], 0
    while clause := _CLAUSE.match(specifier, position):
        position = clause.end()
        sign, major, minor, patch = clause[1], int(clause[2]), int(clause[3]), clause[4]
        if sign == "<" and patch in (None, ".0"):
            found.append((major, minor - 1) if minor else (major - 1, 99))
        elif (sign == "^" and major) or (sign == "~=" and not patch):
            found.append((major, 99))
        elif sign not in (">", ">=", "!="):
            found.append((major, minor))
    return found
