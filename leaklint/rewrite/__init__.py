"""The public API for rewrites: an index of the file's names, and a builder of edits.

Import it from inside a rewrite, so that a run without findings never loads it.
"""

from leaklint.libraries.learning.boosted import Booster
from leaklint.libraries.learning.composite import Composite
from leaklint.libraries.learning.estimator import Estimator
from leaklint.libraries.learning.steps import Step
from leaklint.rewrite.calls import (
    argument,
    column_of,
    keyword,
    last_name,
    literal,
    method_call,
    root_name,
    same_code,
    spreads,
    strings,
)
from leaklint.rewrite.containers import Indexing, indexing, indexing_of
from leaklint.rewrite.declined import Declined
from leaklint.rewrite.layout import trailing_comment
from leaklint.rewrite.patch import Patch, Recipe, attempt, build_fix
from leaklint.rewrite.program import Mention, Program, Statement
from leaklint.rewrite.request import Request
from leaklint.rewrite.values import (
    column_names,
    constant,
    is_dict,
    is_one_table,
    parts,
    picks_columns,
)
from leaklint.source.syntax.walking import walk

__all__ = [
    "Booster",
    "Composite",
    "Declined",
    "Estimator",
    "Indexing",
    "Mention",
    "Patch",
    "Program",
    "Recipe",
    "Request",
    "Statement",
    "Step",
    "argument",
    "attempt",
    "build_fix",
    "column_names",
    "column_of",
    "constant",
    "indexing",
    "indexing_of",
    "is_dict",
    "is_one_table",
    "keyword",
    "last_name",
    "literal",
    "method_call",
    "parts",
    "picks_columns",
    "root_name",
    "same_code",
    "spreads",
    "strings",
    "trailing_comment",
    "walk",
]
