"""Writes the code of a commit to a folder, and runs leaklint there. The code is never run."""

from __future__ import annotations

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

Record = dict[str, Any]

CODE = (".py", ".ipynb", ".qmd")
SETTINGS = (".yaml", ".yml", ".toml", ".json", ".cfg", ".ini")
# A larger file with such a suffix holds data.
MAX_SETTINGS_BYTES = 100_000


def common_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--repos", type=Path, required=True, help="folder of git copies")
    parser.add_argument(
        "--files",
        type=Path,
        default=Path(tempfile.gettempdir(), "leaklint-checkouts"),
        help="where the commits are written",
    )
    parser.add_argument("--command", default="leaklint", help="absolute path, or a name on PATH")
    parser.add_argument("--limit", type=float, default=120, help="seconds for one repository")
    parser.add_argument("--show", action="store_true", help="list what falls short")
    return parser


def read_records(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line]


def checkout(options: argparse.Namespace, repo: str, commit: str) -> Path:
    folder: Path = options.files / f"{repo.replace('/', '+')}@{commit[:8]}"
    # It is made last, and tells leaklint where the project ends.
    marker = folder / ".git"
    if marker.exists():
        return folder
    git = ["git", "-C", str(_copy_of(options.repos, repo))]
    listing = subprocess.run([*git, "ls-tree", "-rz", commit], capture_output=True, check=False)
    if listing.returncode:
        sys.exit(f"the copy of {repo} lacks commit {commit}")
    for mode, blob, name in re.findall(r"(\d+) blob (\w+)\t([^\0]+)", listing.stdout.decode()):
        is_link, escapes = mode == "120000", ".." in PurePosixPath(name).parts
        if is_link or escapes or not name.endswith(CODE + SETTINGS):
            continue
        read = subprocess.run([*git, "cat-file", "blob", blob], capture_output=True, check=False)
        if read.returncode:
            print(f"left out: the copy of {repo} lacks {name}", file=sys.stderr)
        elif name.endswith(CODE) or len(read.stdout) <= MAX_SETTINGS_BYTES:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(read.stdout)
    subprocess.run(["git", "init", "--quiet", str(folder)], check=True)
    return folder


def _copy_of(repos: Path, repo: str) -> Path:
    """A clone, bare or not, at `owner/name` or `owner+name`, or one folder below."""
    for home in (repos / repo, repos / repo.replace("/", "+")):
        for folder in (home, *sorted(home.glob("*/"))):
            if (folder / ".git").exists() or (folder / "objects").is_dir():
                return folder
    sys.exit(f"no git copy of {repo} under {repos}")


def leaklint(options: argparse.Namespace, folder: Path, *arguments: str) -> str | None:
    """What the command prints, or `None` if it does not end in time."""
    command = [*shlex.split(options.command), *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, timeout=options.limit, check=False
        )
    except subprocess.TimeoutExpired:
        return None
    if not done.stdout:
        sys.exit(f"no output for {folder}: {done.stderr.decode(errors='replace')[-500:]}")
    return done.stdout.decode()


def check(options: argparse.Namespace, folder: Path) -> Record:
    """The JSON report on a whole repository. A time-out is one of its errors."""
    flags = ("--output-format", "json", "--no-cache", "--jobs", "1")
    text = leaklint(options, folder, "check", ".", *flags)
    timed_out = {"diagnostics": [], "errors": [{"path": ".", "message": "timed out"}]}
    report: Record = json.loads(text) if text else timed_out
    return report
