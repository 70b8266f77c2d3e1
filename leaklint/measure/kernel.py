"""Runs a notebook's cells in an IPython kernel of the user's interpreter, so that magics work."""

from __future__ import annotations

import json
import logging
import os
import re
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from leaklint.measure.probe import MODULE
from leaklint.measure.setting import RunFailed, Setting, place_in, stopped_by
from leaklint.source import Cell
from leaklint.source.markdown.fences import fenced_code

_START = f"import {MODULE}; {MODULE}.prepare(globals());"
_KERNEL = "measure"
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class _Input(NamedTuple):
    """What the kernel is sent for a cell, or for one fence of a text notebook."""

    cell: Cell
    text: str
    lines_above: int = 0

    def place(self, line: int | None = None) -> str:
        return place_in(self.cell, self.lines_above + (line or 1) if self.lines_above else line)


def run_cells(
    cells: Mapping[Cell, str],
    setting: Setting,
    folder: Path,
    scratch: Path,
    environment: dict[str, str],
) -> None:
    """The notebook is built anew from the cells' texts, so the user's file is never opened."""
    inputs = list(_inputs(cells))
    texts = [(_START, frozenset[str]()), *((each.text, each.cell.tags) for each in inputs)]
    v4: Any = nbformat.v4
    notebook = v4.new_notebook(
        cells=[v4.new_code_cell(text, metadata={"tags": sorted(tags)}) for text, tags in texts]
    )
    deadline = time.monotonic() + setting.timeout
    client = NotebookClient(
        notebook,
        km=_manager(setting.python, scratch),
        timeout_func=lambda _: max(deadline - time.monotonic(), 0.001),
        shutdown_kernel="immediate",
        log=_silent(),
    )
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    last = None
    try:
        with client.setup_kernel(cleanup_kc=True, cwd=str(folder), env=environment, **quiet):
            client.execute_cell(notebook.cells[0], 0, store_history=False)
            for index, last in enumerate(inputs, 1):
                setting.progress(f"cell {last.cell.number or index}")
                client.execute_cell(notebook.cells[index], index)
    except (CellTimeoutError, KeyboardInterrupt) as error:
        raise stopped_by(error, setting, last.place() if last else "") from error
    except CellExecutionError as error:
        line = re.search(r"^Cell In ?\[\d+\], line (\d+)", _COLOUR.sub("", error.traceback), re.M)
        where = last.place(int(line[1]) if line else None) if last else ""
        raise RunFailed(f"raised {error.ename}: {error.evalue}", where, error.ename) from error
    except (DeadKernelError, RuntimeError) as error:
        if last:
            raise RunFailed("killed its kernel", last.place()) from error
        raise RunFailed(f"found no kernel: is ipykernel installed for {setting.python}?") from error


def _inputs(cells: Mapping[Cell, str]) -> Iterator[_Input]:
    for cell, text in cells.items():
        if cell.fenced is None:
            yield _Input(cell, text)
        else:
            fenced, _ = fenced_code(text, cell.path)
            yield from (_Input(cell, code.text, code.lines_above) for code in fenced)


def _manager(python: str, scratch: Path) -> AsyncKernelManager:
    command = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (scratch / "kernels" / _KERNEL).mkdir(parents=True)
    spec = {"argv": command, "language": "python", "display_name": _KERNEL}
    (scratch / "kernels" / _KERNEL / "kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    # Socket files, where there are such, keep the kernel off the network.
    sockets = {"transport": "ipc", "ip": str(scratch / "k")} if os.name == "posix" else {}
    return AsyncKernelManager(
        kernel_name=_KERNEL,
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[str(scratch / "kernels")]),
        connection_file=str(scratch / "connection.json"),
        **sockets,
    )


def _silent() -> logging.Logger:
    """nbclient logs the failures that it also raises."""
    return logging.Logger(__name__, logging.CRITICAL + 1)
