"""Finds the programs that write what this one reads, and those that read what it writes."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Sequence

from leaklint.interpreter.core import Context, Table, Tracked, Value, is_table
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.values import text_of
from leaklint.libraries.common import each
from leaklint.libraries.storage.places import DataPath
from leaklint.source.project import CODE, NOTEBOOKS, SETTINGS, text_of_file, until_files_change
from leaklint.source.unit_tests import holds_only_tests
from leaklint.trace.combining import stacked
from leaklint.trace.facts import Choose, Score, Write
from leaklint.trace.kinds import GuessKind, ScoreKind
from leaklint.trace.marks import list_marks
from leaklint.trace.node import Fact
from leaklint.trace.table_facts import Guess

# Each candidate costs a trace, so only the likeliest are looked into.
MAX_CANDIDATES = 10

_ANY_FILE = (".write.", "dump(", "dumps(", "shutil.", "def create_pipeline")
_WRITING_BY_SUFFIX = {
    **each(".csv .tsv", (".to_csv", ".write_csv", ".sink_csv", ".savetxt", ".writerows")),
    **each(".parquet .pq", (".to_parquet", ".write_parquet", ".sink_parquet")),
    **each(".npy .npz", (".save(", ".savez")),
    **each(".xlsx .xls", (".to_excel",)),
    **each(".txt", (".to_csv", ".save", ".write_text")),
}
WRITING_IMAGES = ("imwrite", "save_to_dir")
WRITING = (
    *(".to_csv", ".to_parquet", ".to_feather", ".to_pickle", ".to_excel", ".to_json", ".to_hdf"),
    *(".to_sql", ".write_", ".sink_", ".save", "Checkpoint", ".writerows", *_ANY_FILE),
    *WRITING_IMAGES,
)
READING = (".read_", ".scan_", ".read.", "load", "_from_directory", "ImageFolder", "Booster(")
# DVC's stages and Kedro's catalogue put the names of files together for the code.
_NAME_TEMPLATES = ("dvc.yaml", "catalog.yml", "catalog.yaml")
CHECKPOINT = "checkpoint"
"""In `run.files`, the choice that last had weights stored."""
_LOADS_WEIGHTS = ("load_state_dict", ".restore(")
_CALLS_AT_TOP = re.compile(rb"^(?:if __name__|(?!def |class )\w[\w., =]*\()", re.MULTILINE)
_PLAIN_READ = re.compile(rb"\b(read_|scan_|load)\w*\(")


def place_of(run: Context, path: str, program: str = "") -> DataPath:
    return DataPath(path, program or run.program, run.project.root)


def stored_elsewhere(run: Context, wanted: DataPath) -> Value | None:
    """What another program leaves in a file or a folder. Of several, what holds for them all."""
    found = []
    for program in _candidates(run, wanted, _signs_of_writing(wanted)):
        written = (place_of(run, path, program) for path in run.survey(program).writes)
        if any(place.is_same(wanted) or place.is_inside(wanted) for place in written):
            found.append(stored_in(run, run.follow_program(program), program, wanted))
    values = [value for value in found if value]
    histories = list(map(_history, values))
    shared = (
        v for v, own in zip(values, histories, strict=True) if all(own <= h for h in histories)
    )
    value = next(shared, None)
    if values and value is None:
        run.lose(f"several programs write `{wanted.name}`, each in its own way")
    return value


def stored_in(run: Context, written: Value, program: str, wanted: DataPath) -> Value | None:
    assert isinstance(written, Dict)
    entries = [(place_of(run, text_of(k), program), v) for k, v in written.entries.values()]
    for place, value in reversed(entries):
        if place.is_same(wanted):
            if not is_table(value) or (place.is_sure and wanted.is_sure):
                return value
            guess = Guess(GuessKind.SAME_FILE, run.site, f"`{wanted.name}`")
            return Table(value.data.assuming(guess))
    inside = [value.data for place, value in entries if is_table(value) and place.is_inside(wanted)]
    return Table(stacked(inside)._replace(single=False)) if inside else None


def follow_readers(run: Context) -> None:
    """A winner that is stored may be tested by another program, on rows that had no say in it."""
    choices = [choose for choose in run.trace.all(Choose) if run.trace.is_own(choose.site)]
    scores = [choose.scores[0] for choose in choices]
    own_scores = [score for score in run.trace.all(Score) if run.trace.is_own(score.site)]
    if all(score.kind == ScoreKind.MONITORED for score in own_scores):
        # So may a model of which this program only keeps a training log.
        scores += (score for score in own_scores if score.split)
    first = min((score.train.order for score in scores), default=None)
    writes = [w for w in run.trace.all(Write) if first is not None and w.order > first]
    if writes and CHECKPOINT in run.files and run.follows_links:
        # Its path mostly comes from the command line, so no link to the reader can be made.
        own = {run.program, *(os.path.abspath(choose.site.cell.path) for choose in choices)}
        for choose in choices if set(run.search(_LOADS_WEIGHTS, CODE)) - own else ():
            choose.loaded_elsewhere = True
    for write in {w.path: w for w in writes if run.trace.is_own(w.site)}.values():
        place = place_of(run, write.path)
        for program in _candidates(run, place, READING):
            if any(place_of(run, p, program).is_same(place) for p in run.survey(program).reads):
                with run.back_at(write.site):
                    run.follow_program(program)


def _history(value: Value) -> frozenset[str]:
    """The code of all that happened to a value, which is the same in a notebook and its export."""
    marks = value.marks | (value.data.history if is_table(value) else frozenset())
    fits = value.fitted_facts() if isinstance(value, Tracked) else ()
    facts = {fact.site.code for fact in (*list_marks(Fact, marks), *fits)}
    sources = value.data.rows.sources if is_table(value) else ()
    return frozenset(facts).union(source.description for source in sources)


def _candidates(run: Context, place: DataPath, signs: Sequence[str]) -> list[str]:
    """The programs that name the file, and then those that may get its name from elsewhere."""
    if not (place.name and run.follows_links):
        return []
    named = run.search([place.name], CODE + SETTINGS)
    if signs is not READING:
        named = tuple(path for path in named if not _only_reads(path, place.name))
    able = set(run.search(signs, CODE))
    # A name in a settings file or a module of constants can be used by any program.
    shared = not able.issuperset(named) or any(path.endswith(".py") for path in named)
    shared = shared or bool(run.search((), _NAME_TEMPLATES))
    others = able if shared else able.intersection(run.search(_pieces(place.name), CODE))
    # One that cannot write may hand the name to a helper, if it is a program at all.
    scripts = (path for path in named if path in able or _runs_by_itself(path))
    ranked = sorted(
        {*others, *(path for path in scripts if path.endswith(CODE))} - {run.program},
        key=lambda path: (path not in named, -_nearness(os.path.dirname(path), run.program), path),
    )
    programs = (
        p for p in ranked if run.project.check_tests or not holds_only_tests(p, text_of_file(p))
    )
    return list(itertools.islice(programs, MAX_CANDIDATES))


@until_files_change
def _runs_by_itself(path: str) -> bool:
    return path.endswith(NOTEBOOKS) or _CALLS_AT_TOP.search(text_of_file(path)) is not None


@until_files_change
def _nearness(folder: str, program: str) -> int:
    return len(os.path.commonpath([folder, program]))


def _pieces(name: str) -> list[str]:
    """What stands in code that puts the name together, as `f"{part}_scaled.csv"` does."""
    stem = name.rsplit(".", 1)[0]
    joints = [joint.start() for joint in re.finditer(r"[_-]", stem)]
    ends = (piece for at in joints for piece in ("}" + name[at:], name[: at + 1] + "{"))
    return [f'"{stem}"', f"'{stem}'", *ends]


def _signs_of_writing(wanted: DataPath) -> tuple[str, ...]:
    usual = _WRITING_BY_SUFFIX.get(os.path.splitext(wanted.path)[1])
    return (*usual, *_ANY_FILE) if usual else WRITING


@until_files_change
def _only_reads(path: str, name: str) -> bool:
    word = name.encode(errors="replace")
    return all(_PLAIN_READ.search(line) for line in text_of_file(path).split(b"\n") if word in line)
