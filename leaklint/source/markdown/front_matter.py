"""Whether a Markdown file says that it is a notebook, and what else its first lines say."""

from __future__ import annotations

import re
from typing import Any

SUFFIXES = (".qmd", ".rmd", ".md")
LONGEST = 100_000

# jupytext can hide the front matter in an HTML comment.
_FRONT_MATTER = re.compile(
    r"\s*+(?:<!--\s*+)?---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE
)
_DECLARATION = re.compile(r"^(?:jupyter|jupytext|kernelspec):|^file_format: *mystnb", re.MULTILINE)
_PYTHON_CHUNK = re.compile(r"```[ \t]*\{python\b")


def is_markdown(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def declares_notebook(path: str, text: str) -> bool:
    """knitr runs a `{python}` chunk whatever the front matter says, so that counts in `.Rmd`."""
    name = path.lower()
    if name.endswith(".qmd") or (name.endswith(".rmd") and _PYTHON_CHUNK.search(text)):
        return True
    found = _match(text)
    return bool(found and _DECLARATION.search(found[1]))


def is_plain_markdown(path: str, data: bytes) -> bool:
    """Any encoding will do here, so that a notebook in a wrong one is reported and not passed."""
    text = data.replace(b"\0", b"").decode("ascii", "ignore") if is_markdown(path) else None
    return text is not None and not declares_notebook(path, text)


def read(text: str) -> tuple[Any, int]:
    """The front matter's value, or None if it is not YAML, and how many lines it takes."""
    if not (found := _match(text)):
        return None, 0
    import yaml

    try:
        value = yaml.safe_load(found[1])
    except (yaml.YAMLError, RecursionError, ValueError):
        value = None
    return value, found[0].count("\n") + 1


def _match(text: str) -> re.Match[str] | None:
    return _FRONT_MATTER.match(re.sub(r"\r\n?", "\n", text[:LONGEST].removeprefix("\ufeff")))
