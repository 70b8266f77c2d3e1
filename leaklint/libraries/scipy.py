"""SciPy's statistics and sparse matrices."""

from __future__ import annotations

import re

from leaklint.interpreter.core import NONE, Call, Context, Handler, Scalar, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import pair
from leaklint.libraries import numpy, sklearn, sklearn_functions, tuners
from leaklint.libraries.common import each, metric, nothing
from leaklint.libraries.roles import neighbours
from leaklint.libraries.tables import cells, files, joining, methods, statistics
from leaklint.libraries.tables.types import ARRAY, SPARSE, giving
from leaklint.trace.data import UNKNOWN_TYPE
from leaklint.trace.facts import Inference, Learn, Prediction, Score
from leaklint.trace.marks import has_mark, list_marks, outside_row, select_marks


def _association(call: Call) -> Value:
    if scores := list_marks(Score, call.marks):
        if call.name.startswith("ttest"):
            call.run.trace.add(Inference(call.run.site, tuple(scores), "put to a plain t-test"))
        return Scalar(frozenset(scores))
    return metric(call) if has_mark(Prediction, call.marks) else sklearn_functions.relevance(call)


def _interval(call: Call) -> Value:
    return Scalar(call.marks)


def _power_transform(call: Call) -> Value:
    if call.get("lmbda"):
        return cells.function(call)
    return statistics.with_fitted_value(
        giving(ARRAY, statistics.whole_column("the power to raise to"))
    )(call)


class FittedFunction(Scalar):
    """What was fitted to some rows, such as a density. It may be applied to others."""

    def call(self, call: Call) -> Value:
        return cells.function(call.with_args(*call.args, Scalar(self.marks)))

    def method(self, call: Call) -> Value:
        return self.call(call)

    def attribute(self, run: Context, name: str) -> Value:
        return self


def _fitted(call: Call) -> Value:
    data = call.data("table")
    if data is None or data.single or has_mark((Prediction, Score), data.marks):
        return cells.function(call)
    return FittedFunction(statistics.statistic(call.as_method(Table(data))).marks)


def _against_other_rows(call: Call) -> Value:
    return cells.function(call.with_args(call.get("scores") or NONE, _fitted(call)))


def _clusters(call: Call) -> Value:
    labels = statistics.whole_column("the clusters")(call)
    data = labels.as_data()
    centres = Scalar(select_marks(Learn, labels.marks))
    return pair(centres, Table(data.vector(outside_row(data.marks))) if data else labels)


def _whole_column(parameters: str, what: str) -> Handler:
    return takes(parameters, giving(UNKNOWN_TYPE, statistics.whole_column(what)))


LIBRARY = Library(
    packages=("scipy",),
    calls={
        "cdist": neighbours.pairwise,
        "zscore": _whole_column("a as table, axis", sklearn.SCALER.what),
        "gzscore": _whole_column("a as table, *, axis", sklearn.SCALER.what),
        "whiten": _whole_column("obs as table", sklearn.SCALER.what),
        "zmap": takes("scores, compare as table, axis", _against_other_rows),
        "percentileofscore": takes("a as table, score as scores", _against_other_rows),
        "winsorize": _whole_column("a as table, *, axis", "the limits of each column"),
        "rankdata": _whole_column("a as table, *, axis", "the ranking"),
        **each("stats.boxcox yeojohnson", takes("x as table, lmbda", _power_transform)),
        **each(
            "skew kurtosis stats.mode iqr sem", takes("a|x as table, axis", statistics.of_argument)
        ),
        **each(
            "gmean hmean gstd variation median_abs_deviation",
            takes("a|x as table, axis", statistics.of_argument),
        ),
        **each(
            "tmean tvar tstd tsem tmin tmax pmean moment lmoment kstat kstatvar circmean circstd "
            "circvar scoreatpercentile stats.quantile mquantiles",
            takes("a|x|samples|sample|data as table, *, axis", statistics.of_argument),
        ),
        **each(
            "describe ecdf gaussian_kde cumfreq relfreq yeojohnson_normmax",
            takes("a|x|sample|dataset as table", _fitted),
        ),
        **each("sigmaclip expectile", takes("a as table", _fitted)),
        **each(
            "svd svdvals svds orth",
            takes("a|A as table", statistics.as_function(methods.statistic_as("svd"))),
        ),
        "linalg.norm": takes("a|x as table, ord, axis", numpy.norm),
        "lstsq": takes("a, b as table", numpy.fitted_line),
        "linregress": takes("x, y as table", numpy.fitted_line),
        **each("theilslopes siegelslopes", takes("y as table", numpy.fitted_line)),
        "norm.fit": takes("data as table", statistics.of_argument),
        "binned_statistic": takes("x, values as table", _fitted),
        "estimated_cdf": takes("x as table, y as scores", _against_other_rows),
        "kmeans": takes("obs as table", _fitted),
        "kmeans2": takes("data as table", _clusters),
        "vq": takes("obs, code_book", lambda call: pair(*[cells.function(call)] * 2)),
        "trim_mean": takes("a as table, proportiontocut, axis", statistics.of_argument),
        "boxcox_normmax": takes("x as table", statistics.of_argument),
        **each(
            "pearsonr spearmanr kendalltau pointbiserialr ttest_ind ttest_rel ttest_1samp f_oneway "
            "mannwhitneyu ks_2samp kruskal ranksums brunnermunzel weightedtau somersd chatterjeexi "
            "spearmanrho",
            takes("x|a|data1|samples as table, y|b|popmean|data2 as target", _association),
        ),
        **each(
            "minimize minimize_scalar differential_evolution",
            takes("fun|func as objective", tuners.minimize),
        ),
        **each("interval ppf", _interval),
        # These may give a format whose rows cannot be picked.
        "hstack": takes("blocks as tables", giving(UNKNOWN_TYPE, joining.stack_columns)),
        "vstack": takes("blocks as tables", giving(UNKNOWN_TYPE, joining.concatenate)),
        **each(
            "csr_matrix csc_matrix csr_array", takes("arg1 as data", giving(SPARSE, numpy.array))
        ),
        "coo_matrix": takes("arg1 as data", giving(UNKNOWN_TYPE, numpy.array)),
        **each("loadmat load_npz", takes("file_name|file as path", files.reader(frame=None))),
        **each("probplot stats.uniform stats.randint loguniform", nothing),
    },
    table_methods={
        **each("tocsr tocsc", giving(SPARSE, methods.same)),
        "tocoo": giving(UNKNOWN_TYPE, methods.same),
        **each("toarray todense", methods.to_array),
    },
    fallback=lambda dotted: cells.function if re.search(r"\.(special|linalg)\.", dotted) else None,
)
