"""The public API for rules and library models. The built-in rules use nothing else."""

from leaklint.diagnostic import Confidence, Edit, Fix, Severity
from leaklint.flow.call import Call
from leaklint.flow.data import Data
from leaklint.flow.facts import (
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
from leaklint.flow.library import Library
from leaklint.flow.marks import ANY, NOISE, ONE_OF_SEVERAL, Marks, Origin, Varies, names, only
from leaklint.flow.rows import Overlap, Rows, Side, overlap, shares
from leaklint.flow.site import Site
from leaklint.flow.trace import Trace
from leaklint.flow.values import Const, Scalar, Table, Value
from leaklint.libraries import column_names
from leaklint.libraries.common import metric
from leaklint.libraries.learning.estimator import Model, StepKind, sampler
from leaklint.libraries.learning.splitting import SplitterKind
from leaklint.libraries.learning.validation import Search
from leaklint.rule import Finding, Rule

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
