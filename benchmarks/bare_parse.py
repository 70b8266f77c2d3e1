"""Parses every script and notebook cell under a folder with libcst, and does nothing else."""

from __future__ import annotations

import json
import sys
from contextlib import suppress
from pathlib import Path

import libcst


def texts(path: Path) -> list[str]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if path.suffix == ".py":
        return [text]
    cells = json.loads(text).get("cells", ())
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def without_magics(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if not line.startswith(("%", "!")))


if __name__ == "__main__":
    for file in Path(sys.argv[1]).rglob("*"):
        if file.suffix in (".py", ".ipynb") and file.is_file():
            for code in texts(file):
                with suppress(libcst.ParserSyntaxError):
                    libcst.parse_module(without_magics(code))
