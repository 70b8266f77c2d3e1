"""The public API for rules and library models. The built-in rules use nothing else."""

from leaklint.diagnostic import Confidence, Edit, Fix, Severity
from leaklint.interpreter.call import Call
from leaklint.interpreter.library import Library
from leaklint.interpreter.values import Const, Scalar, Table, Value
from leaklint.libraries import column_names
from leaklint.libraries.common import metric
from leaklint.libraries.learning.estimator import Model, StepKind, sampler
from leaklint.libraries.learning.splitting import SplitterKind
from leaklint.libraries.learning.validation import Search
from leaklint.ruleset.rule import Finding, Rule
from leaklint.trace.data import Data
from leaklint.trace.facts import (
    Choose,
    Fact,
    Grouping,
    Inference,
    Lead,
    Learn,
    Lost,
    Part,
    Prediction,
    Reorder,
    Resample,
    Score,
    Show,
    Split,
    Stored,
    Timing,
    Train,
)
from leaklint.trace.kinds import (
    ChoiceKind,
    Curve,
    CutKind,
    Extreme,
    LeadKind,
    LearnKind,
    Order,
    ScoreKind,
    Statistic,
    TimeKind,
)
from leaklint.trace.marks import (
    ANY,
    NOISE,
    ONE_OF_SEVERAL,
    Marks,
    Origin,
    UnknownColumn,
    Varies,
    is_named,
    list_marks,
    source_columns,
)
from leaklint.trace.rows import Overlap, Rows, Side, overlap, shares
from leaklint.trace.site import Site
from leaklint.trace.trace import Trace

# The same functions under their first names.
only, names = list_marks, source_columns

__all__ = [
    "ANY",
    "NOISE",
    "ONE_OF_SEVERAL",
    "Call",
    "ChoiceKind",
    "Choose",
    "Confidence",
    "Const",
    "Curve",
    "CutKind",
    "Data",
    "Edit",
    "Extreme",
    "Fact",
    "Finding",
    "Fix",
    "Grouping",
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
    "Prediction",
    "Reorder",
    "Resample",
    "Rows",
    "Rule",
    "Scalar",
    "Score",
    "ScoreKind",
    "Search",
    "Severity",
    "Show",
    "Side",
    "Site",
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
    "Varies",
    "column_names",
    "is_named",
    "list_marks",
    "metric",
    "names",
    "only",
    "overlap",
    "sampler",
    "shares",
    "source_columns",
]
