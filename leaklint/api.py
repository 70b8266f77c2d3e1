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
from leaklint.trace.marks import ANY, NOISE, ONE_OF_SEVERAL, Marks, Origin, Varies, names, only
from leaklint.trace.rows import Overlap, Rows, Side, overlap, shares
from leaklint.trace.site import Site
from leaklint.trace.trace import Trace

__all__ = [
    "ANY",
    "NOISE",
    "ONE_OF_SEVERAL",
    "Call",
    "Choose",
    "Confidence",
    "Const",
    "Data",
    "Edit",
    "Fact",
    "Finding",
    "Fix",
    "Grouping",
    "Inference",
    "Lead",
    "Learn",
    "Library",
    "Lost",
    "Marks",
    "Model",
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
    "Search",
    "Severity",
    "Show",
    "Side",
    "Site",
    "Split",
    "SplitterKind",
    "StepKind",
    "Stored",
    "Table",
    "Timing",
    "Trace",
    "Train",
    "Value",
    "Varies",
    "column_names",
    "metric",
    "names",
    "only",
    "overlap",
    "sampler",
    "shares",
]
