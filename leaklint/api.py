"""The public API for rules and library models. The built-in rules use nothing else."""

from leaklint.diagnostic import Confidence, Edit, Fix, Severity
from leaklint.interpreter.core import Call, Const, Scalar, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.libraries import column_names
from leaklint.libraries.common import metric
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.splitting import SplitterKind
from leaklint.libraries.learning.steps import StepKind, sampler
from leaklint.libraries.learning.validation import Search
from leaklint.ruleset.rule import Finding, Rule
from leaklint.trace.data import Data, Varies
from leaklint.trace.description import Description, positional
from leaklint.trace.facts import (
    Choose,
    Handover,
    Inference,
    Learn,
    Lost,
    Part,
    Prediction,
    Resample,
    Score,
    Seed,
    Show,
    Split,
    Train,
    Write,
)
from leaklint.trace.kinds import (
    ChoiceKind,
    Container,
    Curve,
    CutKind,
    Extreme,
    GuessKind,
    LeadKind,
    LearnKind,
    Order,
    PieceKind,
    RowEffect,
    ScoreKind,
    Statistic,
    TimeKind,
    ValueKind,
)
from leaklint.trace.marks import (
    ANY,
    NOISE,
    ONE_OF_SEVERAL,
    UNSURE,
    Marks,
    Origin,
    UnknownColumn,
    is_named,
    list_marks,
    source_columns,
)
from leaklint.trace.node import Fact
from leaklint.trace.rows import Cut, Overlap, Rows, Side, overlap, shares
from leaklint.trace.site import Site
from leaklint.trace.table_facts import (
    Grouping,
    Guess,
    Lead,
    Pieces,
    Reorder,
    RowChange,
    SortKey,
    Stored,
    Timing,
)
from leaklint.trace.trace import Trace
from leaklint.trace.versions import Version

# The same functions under their first names.
only, names = list_marks, source_columns

__all__ = [
    "ANY",
    "NOISE",
    "ONE_OF_SEVERAL",
    "UNSURE",
    "Call",
    "ChoiceKind",
    "Choose",
    "Confidence",
    "Const",
    "Container",
    "Curve",
    "Cut",
    "CutKind",
    "Data",
    "Description",
    "Edit",
    "Extreme",
    "Fact",
    "Finding",
    "Fix",
    "Grouping",
    "Guess",
    "GuessKind",
    "Handover",
    "Inference",
    "Lead",
    "LeadKind",
    "Learn",
    "LearnKind",
    "Library",
    "Lost",
    "Marks",
    "Model",
    "Order",
    "Origin",
    "Overlap",
    "Part",
    "PieceKind",
    "Pieces",
    "Prediction",
    "Reorder",
    "Resample",
    "RowChange",
    "RowEffect",
    "Rows",
    "Rule",
    "Scalar",
    "Score",
    "ScoreKind",
    "Search",
    "Seed",
    "Severity",
    "Show",
    "Side",
    "Site",
    "SortKey",
    "Split",
    "SplitterKind",
    "Statistic",
    "StepKind",
    "Stored",
    "Table",
    "TimeKind",
    "Timing",
    "Trace",
    "Train",
    "UnknownColumn",
    "Value",
    "ValueKind",
    "Varies",
    "Version",
    "Write",
    "column_names",
    "is_named",
    "list_marks",
    "metric",
    "names",
    "only",
    "overlap",
    "positional",
    "sampler",
    "shares",
    "source_columns",
    "takes",
]
