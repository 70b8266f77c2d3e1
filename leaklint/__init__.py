"""Finds data leakage in ML notebooks and Python scripts.

`check_file` and `check_source` return diagnostics. Plugins use `leaklint.api`.
"""

from __future__ import annotations

import os

# Nothing more is imported here: see `__main__`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from leaklint.diagnostic import Diagnostic, Edit, Fix, Location, Severity
    from leaklint.version import __version__
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'leaklint' has no attribute '{name}'")
        from leaklint import diagnostic, version

        return getattr(version if name == "__version__" else diagnostic, name)


__all__ = [
    "Diagnostic",
    "Edit",
    "Fix",
    "Location",
    "Severity",
    "__version__",
    "check_file",
    "check_source",
    "load_ipython_extension",
    "unload_ipython_extension",
]


def check_file(path: str | os.PathLike[str]) -> list[Diagnostic]:
    """Lint a script or notebook with the nearest configuration. The baseline is not applied.

    Raises `leaklint.source.SourceError` if the file cannot be read, and
    `leaklint.config.ConfigError` if the configuration is wrong.
    """
    from leaklint.project.python_api import diagnose

    return diagnose(os.fspath(path), None)


def check_source(text: str, filename: str | os.PathLike[str] = "x.py") -> list[Diagnostic]:
    """Like `check_file`, as if `filename` held `text`. An `.ipynb` name takes notebook JSON."""
    from leaklint.project.python_api import diagnose

    return diagnose(os.fspath(filename), text)


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext leaklint` calls."""
    from leaklint.editor.import_path import without_notebook_folder

    with without_notebook_folder():
        from leaklint.editor import ipython

    ipython.load_ipython_extension(shell)


def unload_ipython_extension(shell: Any) -> None:
    """What `%unload_ext leaklint` calls."""
    from leaklint.editor import ipython

    ipython.unload_ipython_extension(shell)
