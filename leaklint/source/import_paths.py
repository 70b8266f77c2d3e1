"""Where a file finds the project's own modules."""

from __future__ import annotations

import os

MAX_PARENTS = 6
_ROOT_MARKERS = (".git", "pyproject.toml", "setup.py")


def search_roots(home: str) -> list[str]:
    """The file's folder, those above it up to the project's top, and the top's `src`.

    Notebooks are often run from the top, or add it to `sys.path` in ways that cannot be followed.
    """
    folders = [os.path.normpath(os.path.join(home, *[".."] * n)) for n in range(MAX_PARENTS + 1)]
    for depth, folder in enumerate(folders):
        if any(os.path.exists(os.path.join(folder, marker)) for marker in _ROOT_MARKERS):
            return [*folders[: depth + 1], os.path.join(folder, "src")]
    return folders[:2]
