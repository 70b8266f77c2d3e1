"""What jupyterlab-lsp needs to start the server, and how to read what it sends.

It has no notebook sync. A notebook arrives as one script, and under a path in a hidden folder if
any installed server needs such copies on disk.
"""

from __future__ import annotations

import os
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

_ENTRY_POINTS = "jupyter_lsp_spec_v1"


def language_servers(manager: object) -> dict[str, dict[str, Any]]:
    """The entry point that jupyter-lsp calls."""
    # JupyterLab runs one server for a language, and among equals the first by name. Installing
    # a linter must not take away the completions that someone already has.
    name = "zz-leaklint" if _has_other_python_server(manager) else "leaklint"
    return {
        name: {
            "version": 2,
            # Without -P, a user's `click.py` in the server's folder would be imported.
            "argv": [sys.executable, "-P", "-m", "leaklint", "server"],
            "languages": ["python"],
            "mime_types": ["text/python", "text/x-python", "text/x-ipython"],
            "display_name": "leaklint",
            "requires_documents_on_disk": False,
            # JupyterLab's settings list only the servers that have a schema.
            "config_schema": {"type": "object", "title": "leaklint", "properties": {}},
        }
    }


def _has_other_python_server(manager: object) -> bool:
    for entry_point in entry_points(group=_ENTRY_POINTS):
        try:
            spec = entry_point.load()
            if "python" in spec.languages and spec.is_installed(manager):
                return True
        except Exception:  # Not every spec can tell, and jupyter-lsp reports the broken ones.
            continue
    return False


def real_path(path: Path) -> Path:
    """Where a notebook really is, which decides its configuration, baseline and imports."""
    hidden = Path(os.environ.get("JP_LSP_VIRTUAL_DIR") or ".virtual_documents").parts
    parts = path.parts
    for start in range(1, len(parts) - len(hidden)):
        if parts[start : start + len(hidden)] == hidden:
            return Path(*parts[:start], *parts[start + len(hidden) :])
    return path
