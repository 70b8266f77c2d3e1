"""A trace in words, for `leaklint trace`."""

from __future__ import annotations

from leaklint.diagnostic import Location
from leaklint.trace.facts import Choose, Learn, Lost, Resample, Score, Show, Split, Train
from leaklint.trace.kinds import CutKind
from leaklint.trace.marks import ANY, list_marks, source_columns
from leaklint.trace.node import Fact
from leaklint.trace.rows import Cut, Rows, Side, Source
from leaklint.trace.trace import Trace


def describe(trace: Trace) -> list[tuple[Location | None, str]]:
    """The facts that bear on a fit, in the order in which the code would run."""
    used = {
        mark
        for data in (
            *(train.features for train in trace.all(Train)),
            *(score.features for score in trace.all(Score)),
            *(split.data for split in trace.all(Split)),
        )
        for mark in data.marks
    }
    splits = {*trace.all(Split), *filter(None, (score.split for score in trace.all(Score)))}
    facts: list[Fact] = [
        *splits,
        *(learn for learn in trace.all(Learn) if learn.step or learn in used),
        *(
            fact
            for kind in (Resample, Train, Score, Choose, Show, Lost)
            for fact in trace.all(kind)
        ),
    ]
    words = _Words()
    lines = [
        (
            source.site.location() if source.site else None,
            f"source: {words.source(source)}, {source.description}",
        )
        for source in trace.sources
    ]
    for fact in sorted(facts, key=lambda fact: fact.order):
        lines.append((fact.site.location(), words.fact(fact)))
        guesses = fact.guesses if isinstance(fact, Learn | Score) else ()
        lines += [
            ((g.site or fact.site).location(), f"guess: {g}") for g in sorted(guesses, key=str)
        ]
    return list(dict.fromkeys(lines))


def _listed(columns: frozenset[str]) -> str:
    """The column names that are known in full."""
    return ", ".join(sorted(name for name in columns if ANY not in name))


class _Words:
    """Numbers the sources and cuts as they come up, so that lines can refer to each other."""

    def __init__(self) -> None:
        self._sources: dict[Source, int] = {}
        self._cuts: dict[Cut, int] = {}

    def source(self, source: Source) -> str:
        return f"table {self._sources.setdefault(source.root, len(self._sources) + 1)}"

    def cut(self, cut: Cut) -> str:
        word = "folds" if cut.kind == CutKind.FOLDS else "split"
        return f"{word} {self._cuts.setdefault(cut, len(self._cuts) + 1)}"

    def side(self, side: Side) -> str:
        if side.cut.kind in (CutKind.RANDOM, CutKind.FOLDS):
            return f"{('training', 'held-out')[side.number]} side of {self.cut(side.cut)}"
        return f"{('first', 'second')[side.number]} side of {self.cut(side.cut)}"

    def rows(self, rows: Rows) -> str:
        blocks = []
        for source, sides in rows.blocks:
            named = ", ".join(map(self.side, sorted(sides, key=lambda side: side.cut.order)))
            blocks.append(f"{self.source(source)} ({named or 'all rows'})")
        return " + ".join(blocks)

    def fact(self, fact: Fact) -> str:
        match fact:
            case Split():
                traits = ("shuffled", "stratified", "temporal", "keeps_groups")
                kinds = [trait.replace("_", " ") for trait in traits if getattr(fact, trait)]
                how = ", ".join([fact.splitter or "by hand", *kinds])
                return f"split: {self.cut(fact.cut)} of {self.rows(fact.data.rows)}; {how}"
            case Learn():
                return f"learn: `{fact.name}` learns {fact.what} from {self.rows(fact.rows)}"
            case Resample():
                return f"resample: `{fact.name}` on {self.rows(fact.data.rows)}"
            case Train():
                target = _listed(source_columns(fact.target.marks)) if fact.target else ""
                aim = f", to predict {target}" if target else ""
                return f"fit: `{fact.name}` ({fact.estimator}) on {self.rows(fact.rows)}{aim}"
            case Score():
                kind = "held-out" if fact.held_out else "training"
                return f"score: {kind} score of `{fact.train.name}` on {self.rows(fact.rows)}"
            case Choose():
                return f"choose: {fact.name} picks a {fact.kind} by {self.rows(fact.rows)}"
            case Show():
                models = dict.fromkeys(f"`{s.train.name}`" for s in list_marks(Score, fact.marks))
                return f"show: a score of {', '.join(models)}"
        assert isinstance(fact, Lost)
        return f"lost: {fact.reason}"
