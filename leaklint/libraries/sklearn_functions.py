"""scikit-learn's functions that do what a step does, and those that only check or pick rows."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Const, Handler, Scalar, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.library import Signed, takes
from leaklint.interpreter.lists import Seq
from leaklint.libraries.common import each, first_argument
from leaklint.libraries.learning.steps import overwrite
from leaklint.libraries.tables import cells, selecting, statistics
from leaklint.libraries.tables.types import ARRAY, ARRAY_OR_SPARSE, giving

CENTRE_AND_SCALE = "the centre and scale of each column"


def learns(what: str, results: str, parameters: str = "X as table") -> Signed:
    """`results` has a word for each thing that is returned: `rows` if it has one entry per row."""

    def handle(call: Call) -> Value:
        data = call.data("table")
        if data is None:
            return Scalar(call.marks)
        learned = frozenset([statistics.learn(call, data, what, target=call.data("target"))])
        made: list[Value] = [
            Table(data.mixed().plus(learned)._replace(frame=False, type=ARRAY))
            if word == "rows"
            else Scalar(learned)
            for word in results.split()
        ]
        return Seq(made, is_tuple=True) if len(made) > 1 else made[0]

    return takes(parameters, handle)


def _whole_column(parameters: str, what: str) -> Handler:
    scale = giving(ARRAY, statistics.whole_column(what))

    def handle(call: Call) -> Value:
        result = scale(call)
        return overwrite(call.get("table"), result) if call.const("copy") is False else result

    return takes(f"X as table, {parameters}", handle)


def _indexing(call: Call) -> Value:
    data, key = call.data("table"), call.get("indices")
    if data is None or key is None:
        return Scalar(call.marks)
    pick = selecting.pick_columns if call.const("axis") == 1 else selecting.pick_rows
    return Table(pick(call.run, data, key))


_CLUSTERS, _PROJECTION = "the clustering", "the projection"
_WITH_TARGET = "X as table, y as target"
_WEIGHTS = "the weight of each column"
relevance = learns("the link between each column and the target", "scores", _WITH_TARGET).handler

CALLS: dict[str, Handler] = {
    **each(
        "scale minmax_scale maxabs_scale robust_scale", _whole_column("*, axis=0", CENTRE_AND_SCALE)
    ),
    "power_transform": _whole_column("method", "the distribution of each column"),
    "quantile_transform": _whole_column("*, axis=0", "the distribution of each column"),
    "normalize": _whole_column("norm, axis=1", "the norm of each column"),
    "k_means": learns(_CLUSTERS, "centres rows inertia"),
    **each("dbscan mean_shift", learns(_CLUSTERS, "centres rows")),
    "affinity_propagation": learns(_CLUSTERS, "centres rows", "S as table"),
    "spectral_clustering": learns(_CLUSTERS, "rows", "affinity as table"),
    "kmeans_plusplus": learns(_CLUSTERS, "centres positions"),
    **each("estimate_bandwidth get_bin_seeds", learns(_CLUSTERS, "setting")),
    "randomized_svd": learns(_PROJECTION, "rows values components", "M as table"),
    "fastica": learns(_PROJECTION, "whitening unmixing rows"),
    **each("non_negative_factorization dict_learning", learns(_PROJECTION, "rows parts rest")),
    **each("dict_learning_online locally_linear_embedding", learns(_PROJECTION, "rows rest")),
    "smacof": learns(_PROJECTION, "rows stress", "dissimilarities as table"),
    "spectral_embedding": learns(_PROJECTION, "rows", "adjacency as table"),
    **each("kneighbors_graph radius_neighbors_graph", learns("the neighbours of each row", "rows")),
    **each(
        "empirical_covariance ledoit_wolf ledoit_wolf_shrinkage oas fast_mcd",
        learns("the covariance of the columns", "estimates"),
    ),
    **each(
        "chi2 f_classif f_regression r_regression mutual_info_classif mutual_info_regression",
        takes(_WITH_TARGET, relevance),
    ),
    "permutation_importance": takes(f"estimator, {_WITH_TARGET}", relevance),
    **each(
        "lasso_path enet_path lars_path orthogonal_mp ridge_regression",
        learns(_WEIGHTS, "weights", _WITH_TARGET),
    ),
    **each(
        "binarize label_binarize check_array add_dummy_feature as_float_array safe_sqr",
        giving(ARRAY_OR_SPARSE, cells.function),
    ),
    "column_or_1d": first_argument,
    "check_X_y": lambda call: Seq(call.values[:2], is_tuple=True),
    "indexable": lambda call: Seq(call.args),
    "_safe_indexing": takes("X as table, indices", _indexing),
    "Bunch": lambda call: Dict((Const(name), value) for name, value in call.kwargs.items()),
}
