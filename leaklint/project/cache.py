"""Results of earlier runs, as JSON. Any trouble with the cache counts as a miss.

Each entry is a file of its own, replaced in one step, so concurrent runs need no lock. Its first
line is a hash of the rest and of all that the result depends on: a stale entry and a damaged one
fail the same comparison.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from leaklint import paths
from leaklint.diagnostic import Diagnostic, Edit, FileDiff, Fix, Location, Severity
from leaklint.project.task import Detail, Task
from leaklint.report.results import Entry, Excerpt, FileResult, Reach, Untraced
from leaklint.ruleset import installed
from leaklint.ruleset.selection import RuleIndex, RuleInfo
from leaklint.source.project import WordSearch

FOLDER = ".leaklint_cache"
_RULE_INDEX = "rules"
_MARKERS = {
    ".gitignore": b"*\n",
    "CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55\n",
}


class Cache:
    """`rule_index` lists the installed rules. `load` is called only if they may have changed."""

    def __init__(self, folder: Path, load: Callable[[], RuleIndex]) -> None:
        # A hook has an environment of its own, and must not evict the command line's results.
        self._folder = folder / hashlib.sha256(os.fsencode(sys.prefix)).hexdigest()[:12]
        self._digests: dict[str, str | None] = {}
        self._prepared = False
        distributions = installed.distributions_stamp()
        data = _opened(self._read(_RULE_INDEX), distributions)
        if data and (code := installed.code_stamp(data["packages"])) == data["code"]:
            rules = (RuleInfo(**{**r, "severity": Severity(r["severity"])}) for r in data["rules"])
            self.rule_index = RuleIndex(tuple(rules), data["extended"])
        else:
            packages = sorted({"leaklint", *(plugin.package for plugin in installed.plugins())})
            code = installed.code_stamp(packages)
            self.rule_index = load()
            if not self.rule_index.failures:
                data = {**vars(self.rule_index), "packages": packages, "code": code}
                self._write(_RULE_INDEX, distributions, data)
        self._context = (distributions, code, self.rule_index.failures, os.getcwd())

    def result(self, task: Task) -> FileResult | None:
        found = self._stored(task)
        return found if found and self._holds(found.imports, found.searches) else None

    def unless_relinked(self, task: Task) -> FileResult | None:
        """A result that holds, unless a program that it did not follow now writes what it reads."""
        if not (found := self._stored(task)):
            return None
        absent = {path: None for path, digest in found.imports.items() if digest is None}
        by_name = {search: answer for search, answer in found.searches.items() if not search.words}
        return found if self._holds(absent | found.inputs, by_name) else None

    def _stored(self, task: Task) -> FileResult | None:
        if not _cacheable(task) or not (stored := self._read(_name(task))):
            return None
        data = _opened(stored, self._key(task, self._digest(task.path)))
        if data is None or data.pop("folders") != _folders(data["imports"]):
            return None
        data["untraced"] = data["untraced"] and Untraced(**data["untraced"])
        data["searches"] = {_search(*asked): tuple(answer) for asked, answer in data["searches"]}
        data["excused"] = tuple(map(_diagnostic, data["excused"]))
        data["entries"] = tuple(map(_entry, data["entries"]))
        return FileResult(**{**data, "errors": (), "reach": Reach(**data["reach"])})

    def _holds(
        self, digests: Mapping[str, str | None], searches: Mapping[WordSearch, tuple[str, ...]]
    ) -> bool:
        unchanged = all(self._digest(path) == then for path, then in digests.items())
        return unchanged and all(search.answer() == then for search, then in searches.items())

    def store(self, task: Task, result: FileResult) -> None:
        """A file that was not parsed is not stored: looking at it again costs no more."""
        if _cacheable(task) and result.digest and not result.errors:
            data = {**vars(result), "folders": _folders(result.imports)}
            data["searches"] = list(result.searches.items())
            self._write(_name(task), self._key(task, result.digest), data)

    def forget_digests(self) -> None:
        """To be called after files have been written."""
        self._digests.clear()

    def _key(self, task: Task, digest: str | None) -> str:
        settings = task.settings
        codes = settings.codes_for(Path(task.path))
        sets = (codes, task.accepted, *vars(settings.hints).values())
        parts = (
            self._context,
            task.path,
            digest,
            task.parse_all,
            str(settings.repository),
            task.project,
        )
        # Those of other files count too, where a cause stands in one.
        ignores = [(str(settings.root), p, sorted(off)) for p, off in settings.per_file_ignores]
        return ascii([*parts, *map(sorted, sets), ignores])

    def _digest(self, path: str) -> str | None:
        if path not in self._digests:
            self._digests[path] = None
            if os.path.isfile(path):
                with suppress(OSError), open(path, "rb") as stream:
                    self._digests[path] = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._digests[path]

    def _read(self, name: str) -> bytes:
        try:
            return (self._folder / name).read_bytes()
        except OSError:
            return b""

    def _write(self, name: str, key: str, value: object) -> None:
        body = json.dumps(value, default=vars, separators=(",", ":")).encode()
        with suppress(OSError):
            if not self._prepared:
                self._folder.mkdir(parents=True, exist_ok=True)
                for marker, content in _MARKERS.items():
                    if not (self._folder.parent / marker).exists():
                        paths.replace_file(self._folder.parent / marker, content)
                self._prepared = True
            paths.replace_file(self._folder / name, _seal(key, body) + b"\n" + body)


def _cacheable(task: Task) -> bool:
    return task.data is None and task.detail not in (Detail.PLAN, Detail.PAGE)


def _folders(imports: Iterable[str]) -> list[str]:
    """A new folder can be imported even without the `__init__.py` that was looked for in it."""
    return sorted(filter(os.path.isdir, set(map(os.path.dirname, imports))))


def _name(task: Task) -> str:
    """Named by the file and not by its content, so that the cache does not grow with each edit."""
    digest = hashlib.sha256(os.fsencode(os.path.abspath(task.path))).hexdigest()
    return f"{digest[:32]}.{task.detail}"


def _seal(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).hexdigest().encode()


def _opened(stored: bytes, key: str) -> Any:
    seal, _, body = stored.partition(b"\n")
    return json.loads(body) if seal == _seal(key, body) else None


def _search(root: str, words: list[str], suffixes: list[str]) -> WordSearch:
    return WordSearch(root, tuple(words), tuple(suffixes))


def _diagnostic(fields: dict[str, Any]) -> Diagnostic:
    fields["severity"] = Severity(fields["severity"])
    fields["related"] = tuple(Location(**at) for at in fields["related"])
    if fix := fields["fix"]:
        fix["edits"] = tuple(Edit(**edit) for edit in fix["edits"])
        fix["diffs"] = tuple(FileDiff(**other) for other in fix["diffs"])
        fields["fix"] = Fix(**fix)
    return Diagnostic(**fields)


def _entry(data: dict[str, Any]) -> Entry:
    data["diagnostic"] = _diagnostic(data["diagnostic"])
    data["excerpts"] = tuple(
        Excerpt(Location(**e["location"]), tuple(e["lines"]), tuple(e["file_lines"]))
        for e in data["excerpts"]
    )
    data["cause"] = data["cause"] and _entry(data["cause"])
    return Entry(**data)
