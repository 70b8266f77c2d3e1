"""The file of findings that a team has accepted, so that only new ones are reported."""

from __future__ import annotations

import json
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from leaklint import paths
from leaklint.check.fingerprint import local_part
from leaklint.config import ConfigError
from leaklint.diagnostic import Diagnostic
from leaklint.project.renames import sample_of, successor
from leaklint.report.results import Entry
from leaklint.source.project import CODE, Project, files_in

VERSION = 2


class BaselineError(ConfigError):
    """A baseline is missing, damaged, too new, or cannot be written."""


@dataclass(frozen=True, order=True)
class Accepted:
    code: str
    fingerprint: str
    statement: str = field(default="", compare=False)


@dataclass(frozen=True)
class Baseline:
    """Both mappings are keyed by paths relative to the baseline's own folder.

    `samples` recognises each file after it has been renamed. Version 1 has none.
    """

    path: Path
    files: Mapping[str, frozenset[Accepted]]
    samples: Mapping[str, str] = field(default_factory=dict)
    _new_keys: dict[str, str | None] = field(default_factory=dict, init=False, compare=False)

    def accepted(self, file: str | Path) -> frozenset[str]:
        """What is held under the file's present name."""
        entries = self.files.get(_key(self.path, file), ())
        return frozenset(entry.fingerprint for entry in entries)

    def accepts(self, diagnostic: Diagnostic) -> bool:
        entry = Accepted(diagnostic.code, local_part(diagnostic.fingerprint))
        key = _key(self.path, diagnostic.path)
        if key in self.files:
            return entry in self.files[key]
        holding = (old for old, entries in self.files.items() if entry in entries)
        return any(self.renamed_to(old, diagnostic.path) == key for old in holding)

    def renamed_to(self, key: str, near: str) -> str | None:
        """The new key of a file that has gone, sought in the project of the file `near`."""
        if key not in self.samples or os.path.lexists(self.path.parent / key):
            return None
        if key not in self._new_keys:
            listed = {os.path.abspath(near), *files_in(Project.around(near).root)}
            code = (path for path in listed if path.lower().endswith(CODE))
            unlisted = (path for path in code if _key(self.path, path) not in self.files)
            found = successor(key, self.samples[key], unlisted)
            self._new_keys[key] = found and _key(self.path, found)
        return self._new_keys[key]


@dataclass(frozen=True)
class Checked:
    """The findings of one file, and the rules that were run to get them."""

    path: str
    codes: frozenset[str]
    entries: Sequence[Entry]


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
                f"up to version {VERSION}; upgrade leaklint"
            )
        case {"version": 1 | 2, "files": dict(files)}:
            with suppress(ValueError):
                entries = {key: _entries(value) for key, value in files.items()}
                return Baseline(path, entries, _samples(content.get("samples", {})))
    raise _damaged(name, "not in the form that leaklint writes")


def write_baseline(path: Path, checked: Sequence[Checked], folders: Sequence[Path]) -> None:
    """Replace what the baseline says about the checked files and rules, and keep the rest.

    Renamed files get their new names. Files that have gone from the searched `folders` are dropped.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _locked(path.parent):
            old = read_baseline(path) if path.exists() else Baseline(path, {})
            files, samples = {}, {}
            for key, entries in old.files.items():
                file = path.parent / key
                new = old.renamed_to(key, checked[0].path) if checked else None
                if new or os.path.lexists(file) or not any(paths.below(file, f) for f in folders):
                    files[new or key], samples[new or key] = entries, old.samples.get(key, "")
            for result in checked:
                key = _key(path, result.path)
                kept = [entry for entry in files.get(key, ()) if entry.code not in result.codes]
                files[key] = frozenset([*_accepted(result.entries), *kept])
                if files[key]:
                    samples[key] = sample_of(result.path)
            text = _render(files, samples)
            paths.replace_file(path.resolve(), text.encode(errors="backslashreplace"))
    except OSError as error:
        message = f"{paths.shown(path)}: the baseline cannot be written: {error.strerror}"
        raise BaselineError(message) from error


def _accepted(entries: Iterable[Entry]) -> Iterator[Accepted]:
    for entry in entries:
        for place in filter(None, (entry, entry.cause)):
            d = place.diagnostic
            if d.path == entry.diagnostic.path:
                yield Accepted(d.code, local_part(d.fingerprint), place.statement)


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
                entries.add(Accepted(code, mark, str(item.get("statement", ""))))
            case _:
                raise ValueError(item)
    return frozenset(entries)


def _samples(value: object) -> dict[str, str]:
    if not isinstance(value, dict) or not all(isinstance(item, str) for item in value.values()):
        raise ValueError(value)
    return value


def _render(files: Mapping[str, frozenset[Accepted]], samples: Mapping[str, str]) -> str:
    """JSON with one finding on each line, so that a diff shows what came and went."""
    keys = sorted(key for key, entries in files.items() if entries)
    findings = ",".join(
        f"\n    {_json(key)}: [" + ",".join(map(_line, sorted(files[key]))) + "\n    ]"
        for key in keys
    )
    known = ",".join(f"\n    {_json(key)}: {_json(samples[key])}" for key in keys if samples[key])
    return (
        f'{{\n  "version": {VERSION},\n  "files": {{{findings}\n  }},\n'
        f'  "samples": {{{known}\n  }}\n}}\n'
    )


def _line(entry: Accepted) -> str:
    statement = {"statement": entry.statement} if entry.statement else {}
    return "\n      " + _json({"code": entry.code, **statement, "fingerprint": entry.fingerprint})


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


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
