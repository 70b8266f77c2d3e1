"""The file of findings that a team has accepted, so that only new ones are reported."""

from __future__ import annotations

import json
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from leaklint import paths
from leaklint.check.fingerprint import local_part
from leaklint.config import ConfigError
from leaklint.diagnostic import Diagnostic

VERSION = 1


class BaselineError(ConfigError):
    """A baseline is missing, damaged, too new, or cannot be written."""


@dataclass(frozen=True, order=True)
class Accepted:
    code: str
    fingerprint: str


@dataclass(frozen=True)
class Baseline:
    """`files` is keyed by paths relative to the baseline's own folder."""

    path: Path
    files: Mapping[str, frozenset[Accepted]]

    def accepted(self, file: str | Path) -> frozenset[str]:
        entries = self.files.get(_key(self.path, file), ())
        return frozenset(entry.fingerprint for entry in entries)


@dataclass(frozen=True)
class Checked:
    """The findings of one file, and the rules that were run to get them."""

    path: str
    codes: frozenset[str]
    diagnostics: Sequence[Diagnostic]


def read_baseline(path: Path) -> Baseline:
    name = paths.shown(path)
    try:
        data = path.read_bytes()
        content = json.loads(data)
    except FileNotFoundError as error:
        raise BaselineError(
            f"{name}: the baseline does not exist; "
            f"write it with `leaklint check --write-baseline {name}`"
        ) from error
    except OSError as error:
        raise BaselineError(f"{name}: the baseline cannot be read: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        cause = "it has merge conflict markers" if b"<<<<<<<" in data else f"not JSON: {error}"
        raise _damaged(name, cause) from error
    match content:
        case {"version": int(version)} if version > VERSION:
            raise BaselineError(
                f"{name}: the baseline has version {version}, and this leaklint reads "
                f"version {VERSION}; upgrade leaklint"
            )
        case {"version": 1, "files": dict(files)}:
            with suppress(ValueError):
                return Baseline(path, {key: _entries(value) for key, value in files.items()})
    raise _damaged(name, "not in the form that leaklint writes")


def write_baseline(path: Path, checked: Iterable[Checked], folders: Sequence[Path]) -> None:
    """Replace what the baseline says about the checked files and rules, and keep the rest.

    Files that have gone from the searched `folders` are dropped.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _locked(path.parent):
            files = dict(read_baseline(path).files) if path.exists() else {}
            for key in list(files):
                file = path.parent / key
                if not os.path.lexists(file) and any(paths.below(file, top) for top in folders):
                    del files[key]
            for result in checked:
                key = _key(path, result.path)
                files[key] = frozenset(
                    [entry for entry in files.get(key, ()) if entry.code not in result.codes]
                    + [Accepted(d.code, local_part(d.fingerprint)) for d in result.diagnostics]
                )
            paths.replace_file(path.resolve(), _render(files).encode(errors="backslashreplace"))
    except OSError as error:
        message = f"{paths.shown(path)}: the baseline cannot be written: {error.strerror}"
        raise BaselineError(message) from error


def _damaged(name: str, cause: str) -> BaselineError:
    return BaselineError(
        f"{name}: the baseline is damaged ({cause}); restore it, or delete it and write it again"
    )


def _key(baseline: Path, file: str | Path) -> str:
    # The file's folder is resolved but not the file: a link keeps its own name.
    folder, name = os.path.split(os.path.abspath(file))
    real = os.path.join(os.path.realpath(folder), name)
    relative = os.path.relpath(real, os.path.realpath(baseline.parent))
    # macOS spells accents in file names apart from their letters.
    return unicodedata.normalize("NFC", relative.replace(os.sep, "/"))


def _entries(value: object) -> frozenset[Accepted]:
    if not isinstance(value, list):
        raise ValueError(value)
    entries = set()
    for item in value:
        match item:
            case {"code": str(code), "fingerprint": str(mark)}:
                entries.add(Accepted(code, mark))
            case _:
                raise ValueError(item)
    return frozenset(entries)


def _render(files: Mapping[str, frozenset[Accepted]]) -> str:
    """JSON with one finding on each line, so that a diff shows what came and went."""
    blocks = [
        f"\n    {json.dumps(key, ensure_ascii=False)}: ["
        + ",".join(f"\n      {json.dumps(vars(entry))}" for entry in sorted(entries))
        + "\n    ]"
        for key, entries in sorted(files.items())
        if entries
    ]
    return f'{{\n  "version": {VERSION},\n  "files": {{{",".join(blocks)}\n  }}\n}}\n'


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Batches that run side by side take turns, where the system has locks."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
