"""Times whole repositories against `ast.parse`, and the hook against the check of one notebook.

Usage: python benchmarks/repositories.py NOTEBOOK REPOSITORY...
"""

import argparse
import ast
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import nbformat

CHECK = (sys.executable, "-m", "leaklint", "check")


def cpu_and_memory(folder: Path, *arguments: str) -> tuple[float, int]:
    """Seconds on one core, and the peak MB of the largest process."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*CHECK, "--jobs", "1", *arguments], cwd=folder, **quiet)
    usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def parse_seconds(folder: Path) -> float:
    texts: list[str | bytes] = [path.read_bytes() for path in folder.rglob("*.py")]
    for path in folder.rglob("*.ipynb"):
        cells = nbformat.read(path, as_version=4).cells
        texts += [cell.source for cell in cells if cell.cell_type == "code"]
    start = time.process_time()
    for text in texts:
        with contextlib.suppress(SyntaxError, ValueError):
            ast.parse(text)
    return time.process_time() - start


def hook_seconds(folder: Path) -> float:
    """After a full run, the middle-sized script that fits a model gets one more line."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(folder, Path(scratch, "copy")))
        scripts = (p for p in copy.rglob("*.py") if "test" not in str(p.relative_to(copy)))
        fitting = sorted((p for p in scripts if b"fit" in p.read_bytes()), key=os.path.getsize)
        changed = fitting[len(fitting) // 2]
        cpu_and_memory(copy, ".")
        changed.write_bytes(changed.read_bytes() + b"\nchanged = True\n")
        return cpu_and_memory(copy, "--with-dependents", str(changed))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebook", type=Path)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    rounds = range(given.rounds)
    home, name = given.notebook.parent, given.notebook.name
    notebook = min(cpu_and_memory(home, "--no-cache", name)[0] for _ in rounds)
    print("| repository | cold, s | x `ast.parse` | peak MB | hook, s | x one notebook |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for folder in given.repositories:
        parse = min(parse_seconds(folder) for _ in rounds)
        cold, peak = min(cpu_and_memory(folder, "--no-cache", ".") for _ in rounds)
        hook = hook_seconds(folder)
        figures = f"{cold:.1f} | {cold / parse:.1f} | {peak} | {hook:.2f} | {hook / notebook:.1f}"
        print(f"| {folder.name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
