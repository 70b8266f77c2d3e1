"""The plain facts that the interpreter records, and that rules query."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from leaklint.trace.data import Data, Varies
from leaklint.trace.description import Description
from leaklint.trace.kinds import (
    ChoiceKind,
    Curve,
    CutKind,
    Extreme,
    GuessKind,
    LearnKind,
    ScoreKind,
    SignKind,
    Statistic,
)
from leaklint.trace.marks import NO_MARKS, Marks
from leaklint.trace.node import Fact, FrozenDict
from leaklint.trace.rows import Cut, Rows, excludes, shares
from leaklint.trace.site import Site
from leaklint.trace.table_facts import Guess, ModelOutput


@dataclass(eq=False, repr=False)
class Learn(Fact):
    """Something was learned across the rows of `data`.

    `name` and `subject` are the user's words for the step and for its input; `what` says what it
    learns. `by` names the columns that a statistic is grouped by.
    """

    kind: LearnKind
    data: Data
    name: str
    subject: str
    what: str
    step: Description | None = None
    target: Data | None = None
    by: frozenset[str] | None = None
    cross_fitted: bool = False
    certain: bool = True
    applied: Site | None = None
    """Where a statistic was first combined with a table."""
    statistic: Statistic | None = None
    invertible: bool = False
    """Whether a step only rescales, so that its work can be undone."""
    within: Varies | None = None
    """The loop over records, if a statistic is of the record that it is looking at."""
    in_transform: bool = False
    """Whether a step's `transform` works it out anew for whatever rows it is given."""

    @property
    def guesses(self) -> frozenset[Guess]:
        # A step that is given the target has no other use for it than to learn.
        if self.step and self.step.guessed and self.kind == LearnKind.STEP and not self.target:
            guess = Guess(GuessKind.LEARNS, self.site, f"`{self.name}`", self.step.imported_as)
            return self.data.guesses | {guess}
        return self.data.guesses

    @property
    def rows(self) -> Rows:
        return self.data.rows


@dataclass(eq=False, repr=False)
class Resample(Fact):
    """Rows of `data` were copied or made up (`grows`), or left out to balance classes."""

    data: Data
    name: str
    subject: str
    grows: bool
    step: Description | None = None


@dataclass(eq=False, repr=False)
class Split(Fact):
    """`data` was parted along `cut`, by the library's `splitter` or, without one, by hand."""

    cut: Cut
    data: Data
    splitter: str | None = None
    made_at: Site | None = None
    target: Data | None = None
    shuffled: bool = False
    seeded: bool = True
    stratified: bool = False
    temporal: bool = False
    gap: int | None = 0
    groups: Data | None = None
    keeps_groups: bool = False
    opaque: bool = False
    """The folds were made by code that is not understood, so nothing is known of their kind."""
    settings: Marks = NO_MARKS
    """The marks of the seed, or of the column that a hand-made cut compares."""
    several: bool = False
    """Whether a splitter surely gives more than one pair of parts."""
    inside: Site | None = None
    """The call of an estimator's `fit` that makes this split of its training rows, for itself."""


@dataclass(eq=False, repr=False)
class Misplaced(Fact):
    """Row numbers that count within one side of `cut` picked rows of the whole table."""

    cut: Cut


@dataclass(eq=False, repr=False)
class Part(Fact):
    """One side of a slice by hand was given a name."""

    split: Split
    side: int


@dataclass(eq=False, repr=False)
class Handover(Fact):
    """Prepared rows from one side of a cut left the analysis: for unknown code, a file or a caller.

    The code that got them `trains`, going by the name of the call.
    """

    data: Data
    trains: bool
    labels: Data | None = None
    """The column that goes along with a whole table, as it does with another in the same call."""


@dataclass(eq=False, repr=False)
class Train(Fact):
    """A model was fitted. `settings` holds the marks of everything that configured it."""

    model: Description
    estimator: str
    name: str
    features: Data
    target: Data | None
    params: Mapping[str, Description]
    settings: Marks
    composable: bool = True
    """Whether the model can be the last step of a scikit-learn pipeline."""
    classifier: bool = False
    deterministic: bool = False
    stepwise: bool = False
    """Trained a little at a time in the user's own loop."""
    as_step: Learn | None = None
    """What this fit amounts to when its predictions become another model's features."""
    stored: bool = False
    """Whether the fit is only known from stored weights. It is not among the trace's facts."""
    rounds: frozenset[Varies] = frozenset()
    """The loops whose passes each train the model further."""
    steps: int = 0
    """How many updates were followed."""
    earlier: tuple[Train, ...] = ()
    """The fits that this one adds to, as a network's second `fit` does."""
    kept_across: frozenset[Cut] = frozenset()
    """The cuts whose other folds, or other draws, the same weights are trained on in a loop."""
    guesses: frozenset[Guess] = frozenset()
    """What was assumed of an unknown model's arguments."""
    picks_inputs: bool = False
    """Whether it may read only some of the columns that it is given."""

    @property
    def rows(self) -> Rows:
        return self.features.rows

    @property
    def title(self) -> str:
        """What the user calls the model."""
        return (
            self.name
            if self.name.isidentifier()
            else self.model.label or self.name or self.estimator
        )


@dataclass(eq=False, repr=False)
class Prediction(ModelOutput):
    """`train` is `None` for a network that has not been trained yet."""

    model: Description
    train: Train | None
    features: Data
    subject: str
    staged: bool = False
    """Whether there is one prediction for each round of training."""
    forecast: bool = False
    """Whether the model was told a horizon, so that only the labels say which rows it meant."""
    rolling: bool = False
    """Whether the forecast's origin moves on, so that the labels it has seen lie before it."""
    loops: tuple[Varies, ...] = ()
    settings: Marks = NO_MARKS
    """The choices that led to the model, as it was at this time."""
    handed_over: bool = False
    """Whether it goes into code that is not in sight, which may score it."""


@dataclass(eq=False, repr=False)
class Score(ModelOutput):
    """A fitted model was graded on the rows of `features`.

    `settings` adds to the fit's own whatever shaped the predictions, such as a threshold. A score
    `varies` with the loops whose variable it depends on; a `curve` holds one figure for each
    threshold or training round.
    """

    train: Train
    features: Data
    subject: str
    kind: ScoreKind = ScoreKind.PLAIN
    settings: Marks = NO_MARKS
    varies: frozenset[Varies] = frozenset()
    loops: tuple[Varies, ...] = ()
    curve: Curve | None = None
    certain: bool = True
    beside: Score | None = None
    """The first of the scores that make one figure with this, as for a blend of models."""
    best: Extreme | None = None
    """Which end is the good one, where that is known."""
    step: int = 0
    """How many of the model's updates came before."""
    words: tuple[str, ...] = ()
    """The texts that the functions which work it out were given, as in `evaluate("dev")`."""

    @property
    def rounds(self) -> tuple[Varies, ...]:
        """The training loops in which this is worked out again and again, outermost first."""
        return tuple(loop for loop in self.loops if loop in self.train.rounds)

    @property
    def rows(self) -> Rows:
        return self.features.rows

    @property
    def guesses(self) -> frozenset[Guess]:
        return self.features.guesses | self.train.features.guesses

    @cached_property
    def held_out(self) -> bool:
        return not shares(self.train.rows, self.rows)

    @cached_property
    def split(self) -> Split | None:
        """The split that keeps the scored rows from the training rows."""
        trained = {side for block in self.train.rows.blocks for side in block.sides}
        cuts = {
            side.cut
            for block in self.rows.blocks
            for side in block.sides - trained
            if any(excludes(side, other) for other in trained)
        }
        splits = [m for m in self.features.history if isinstance(m, Split) and m.cut in cuts]
        return max(splits, key=lambda split: split.order, default=None)

    @property
    def graded_rows(self) -> Rows:
        """The scored rows, over all folds."""
        split = self.split
        return (
            self.rows.across(split.cut) if split and split.cut.kind == CutKind.FOLDS else self.rows
        )


@dataclass(eq=False, repr=False)
class Choose(Fact):
    """A setting, or the round to stop at, was picked by scores on `rows`."""

    kind: ChoiceKind
    rows: Rows
    scores: tuple[Score, ...]
    name: str
    search: Description | None = None
    """The search object as the user made it, if one chose; its clones name it too."""
    grid: Mapping[str, tuple[object, ...] | None] = field(default_factory=FrozenDict)
    """The settings that a search varied, each with its candidates if those are known."""
    handed_over: bool = False
    """Whether the winner is returned to a caller that is not in sight, and may test it."""
    extreme: Extreme | None = None
    """Which end a `min` or a `max` took."""
    stored: bool = False
    """Whether the winner's weights are written to a file."""
    loaded_elsewhere: bool = False
    """Whether the winner's weights are stored, and another program of the project loads some."""


@dataclass(eq=False, repr=False)
class Ranking(Fact):
    """Scores were sorted. That only becomes a choice when code takes the one at an end."""

    name: str
    scores: Marks


@dataclass(eq=False, repr=False)
class Show(Fact):
    """A value that holds scores was printed, logged, saved, returned or left as a cell's value."""

    marks: Marks
    loops: tuple[Varies, ...] = ()


@dataclass(eq=False, repr=False)
class ScoreExpression(Fact):
    """An expression holds scores. Only a trace of `Extent.FIGURES` has these."""

    marks: Marks


@dataclass(eq=False, repr=False)
class Spread(Fact):
    """The standard deviation of some scores."""

    scores: tuple[Score, ...]


@dataclass(eq=False, repr=False)
class Inference(Fact):
    """Scores were treated as independent draws, in the way that `how` names."""

    scores: tuple[Score, ...]
    how: str


@dataclass(eq=False, repr=False)
class Loss(Fact):
    """A network's `predictions` were compared with `labels`, perhaps to train on the difference."""

    labels: Data | None
    predictions: tuple[Prediction, ...]


@dataclass(eq=False, repr=False)
class Seed(Fact):
    """NumPy's global generator was seeded, so the order of the later draws decides their result."""


@dataclass(eq=False, repr=False)
class Read(Fact):
    """The program reads `path`, and has not written it itself."""

    path: str


@dataclass(eq=False, repr=False)
class Write(Fact):
    """Something was stored in a file, a folder or a database table. `ANY` is a hole in `path`."""

    path: str


@dataclass(eq=False, repr=False)
class FileLink(Fact):
    """Another program was followed from here, because it writes or reads the same file."""

    program: str


@dataclass(eq=False, repr=False)
class Lost(Fact):
    """The analysis could not follow the flow here."""

    reason: str
    fit: bool = False
    hides_code: bool = False
    """Whether some of the user's own code was left out."""


@dataclass(eq=False, repr=False)
class UnknownCall(Fact):
    """A function or a class of a package that has no model was called, by its dotted name."""

    callee: str
    given_rows: bool


@dataclass(eq=False, repr=False)
class Sign(Fact):
    """A call whose name shows that the program trains or evaluates a model, such as `backward`.

    Of its receiver and arguments, `unknown` says where those that are not understood were made.
    """

    kind: SignKind
    words: str
    unknown: tuple[Site, ...]
    tables: tuple[Data, ...]
    marks: Marks
