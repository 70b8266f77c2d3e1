"""Runs one version of a program once, and leaves no process or file behind."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from leaklint import paths
from leaklint.measure import probe, workspace
from leaklint.measure.figures import instrumented
from leaklint.measure.probe import MODULE
from leaklint.measure.setting import RunFailed, Setting, place_in, stopped_by
from leaklint.measure.versions import Variant

GRACE_SECONDS = 2

Values = dict[int, list[float]]
"""What each probe recorded, by its position, each time that it was passed."""


def run_once(variant: Variant, setting: Setting, seed: int) -> Values:
    with tempfile.TemporaryDirectory(prefix="leaklint-") as name:
        scratch = Path(name).resolve()
        root = setting.root if setting.entries is None else scratch / "copy" / setting.root.name

        def moved(path: str | Path) -> Path:
            inside = paths.below(str(path), setting.root)
            return (root / inside if inside else paths.absolute(path)).resolve()

        if setting.entries is not None:
            workspace.copy(setting.root, setting.entries, root)
        document, texts = variant.trace.document, instrumented(variant.probes)
        texts = {cell: cell.text for cell in document.cells} | texts
        scripts = {cell.path: text for cell, text in texts.items() if cell.number is None}
        # An editable install imports the originals, even from the copy.
        modules = {
            str(at): text
            for path, text in scripts.items()
            for at in (moved(path), Path(path).resolve())
        }
        code = "\n".join(cell.text for cell in variant.trace.cells)
        job = {
            "modules": modules,
            "script": str(moved(document.path)),
            "arguments": setting.arguments,
            "seed": seed,
            "libraries": re.findall(r"^\s*(?:import|from) (\w+)", code, re.MULTILINE),
        }
        environment = _environment(scratch, job, seed)
        folder = root / setting.folder.relative_to(setting.root)
        if document.runs_in_kernel:
            from leaklint.measure.kernel import run_cells

            run_cells({c: texts[c] for c in document.cells}, setting, folder, scratch, environment)
        else:
            _run_script(variant, setting, folder, scratch, environment, moved)
        values = defaultdict(list)
        for entry in _logged(scratch, "probe"):
            values[entry["probe"]].append(entry["value"])
        return dict(values)


def _environment(scratch: Path, job: object, seed: int) -> dict[str, str]:
    (scratch / "path").mkdir()
    (scratch / "tmp").mkdir()
    shutil.copy(probe.__file__, scratch / "path" / f"{MODULE}.py")
    (scratch / "job").write_text(json.dumps(job), encoding="utf-8")
    import_path = filter(None, [str(scratch / "path"), os.environ.get("PYTHONPATH")])
    return os.environ | {
        probe.JOB: str(scratch / "job"),
        "PYTHONPATH": os.pathsep.join(import_path),
        "PYTHONHASHSEED": str(seed),
        "PYTHONDONTWRITEBYTECODE": "1",
        "TMPDIR": str(scratch / "tmp"),
        # A plot must not wait for its window to be closed.
        "MPLBACKEND": "Agg",
    }


def _logged(scratch: Path, key: str) -> list[Any]:
    log = scratch / "job.log"
    lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    return [entry for entry in map(json.loads, lines) if key in entry]


def _run_script(
    variant: Variant,
    setting: Setting,
    folder: Path,
    scratch: Path,
    environment: dict[str, str],
    moved: Callable[[str], Path],
) -> None:
    command = [setting.python, "-c", f"import {MODULE}; {MODULE}.run_script()"]
    stopped: BaseException | None = None
    with (scratch / "errors").open("wb") as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
    try:
        process.wait(setting.timeout)
    except (subprocess.TimeoutExpired, KeyboardInterrupt) as error:
        stopped = error
        # An interrupt makes the program log where it is.
        with suppress(subprocess.TimeoutExpired, ValueError):
            process.send_signal(signal.SIGINT)
            process.wait(GRACE_SECONDS)
    finally:
        _kill_all(process)
    if not (stopped or process.returncode):
        return
    last = (scratch / "errors").read_text(errors="replace").strip().rpartition("\n")[2]
    failure = RunFailed(f"ended with status {process.returncode}" + f": {last}" * bool(last))
    for entry in _logged(scratch, "error")[-1:]:
        cells = {
            str(moved(c.path)): c for c in (*variant.trace.cells, *variant.trace.document.cells)
        }
        own = [(cells[path], line) for path, line in entry["frames"] if path in cells]
        where = place_in(*own[-1]) if own else ""
        failure = RunFailed(f"raised {entry['error']}: {entry['text']}", where, entry["error"])
    raise stopped_by(stopped, setting, failure.where) if stopped else failure


def _kill_all(process: subprocess.Popen[bytes]) -> None:
    """The program's own workers are in its session's process group."""
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
    process.wait()
