"""Every public class and function of an estimator library is modelled, or listed as harmless.

When a new release fails this, add the name to the library's table, or to `HARMLESS` if it neither
learns from rows, nor splits them, nor scores a model.
"""

import importlib
import pkgutil
import warnings
from fnmatch import fnmatchcase

import pytest

from leaklint.libraries import BUILT_IN
from leaklint.libraries.learning.models import Model

# Patterns for the dotted name within the package.
HARMLESS = {
    "sklearn": """
        get_config show_versions callback.* exceptions.* utils.* *.Base* *Mixin
        tree.export_* tree.plot_tree inspection.*Display model_selection.*Display
        datasets.clear_data_home datasets.get_data_home datasets.dump_svmlight_file
        cluster.cluster_optics_* cluster.compute_optics_graph cluster.*_tree
        covariance.graphical_lasso covariance.log_likelihood covariance.shrunk_covariance
        decomposition.sparse_encode feature_extraction.*_to_graph feature_selection.f_oneway
        isotonic.check_increasing isotonic.isotonic_regression linear_model.*_gram
        manifold.trustworthiness metrics.pairwise_* metrics.*_distances neighbors.*Tree
        neighbors.sort_graph_by_row_values random_projection.johnson_lindenstrauss_min_dim
        svm.l1_min_c
    """,
    "imblearn": "datasets.* utils.* *.balanced_batch_generator",
    "category_encoders": "datasets.*",
    "feature_engine": "datasets.* variable_handling.*",
    "mlxtend": """
        data.* file_io.* frequent_patterns.* math.* plotting.* text.* utils.*
        evaluate.mcnemar* evaluate.bootstrap evaluate.permutation_test evaluate.cochrans_q
        evaluate.ftest evaluate.proportion_difference evaluate.create_counterfactual
    """,
    "xgboost": """
        DataIter RabitTracker build_info to_graphviz *_config config_context callback.Training*
        callback.LearningRateScheduler callback.EvaluationMonitor callback.CallbackContainer
    """,
    "lightgbm": """
        CVBooster Sequence EvalResult register_logger record_evaluation reset_parameter
        plot_split_value_histogram create_tree_digraph *Exception *Error *Warning
    """,
    "optuna": """
        Study Trial TrialPruned copy_study create_trial delete_study get_all_study_* study.*
        artifacts.* importance.* pruners.* samplers.* search_space.* storages.* terminator.*
        trial.* visualization.*
    """,
}
# These need another large package, or are no part of the interface.
LEFT_OUT = {"tests", "testing", "conftest", "externals", "dask", "spark", "integration"}


def public_names(package):
    """Each class or function once, by the first name that it is exported under."""
    top = importlib.import_module(package)
    inner = (module.name for module in pkgutil.iter_modules(top.__path__))
    seen = set()
    for name in ["", *(n for n in inner if not n.startswith("_") and n not in LEFT_OUT)]:
        module = importlib.import_module(f"{package}.{name}") if name else top
        for member in getattr(module, "__all__", ()):
            # An experimental class is only there once it is switched on.
            found = vars(module).get(member)
            if callable(found) and not member.startswith("_") and id(found) not in seen:
                seen.add(id(found))
                yield f"{name}.{member}".lstrip("."), found


def is_modelled(package, name, found):
    libraries = [library for library in BUILT_IN if package in library.packages]
    if any(name.rpartition(".")[2] in library.calls for library in libraries):
        return True
    # Optuna's fallback only says that a name is of no interest.
    fallbacks = [library.fallback for library in libraries if package != "optuna"]
    handlers = {fallback(f"{package}.{name}") for fallback in fallbacks if fallback} - {None}
    if Model in handlers:
        return hasattr(found, "fit") and not hasattr(found, "transform")
    return bool(handlers)


@pytest.mark.parametrize("package", HARMLESS)
def test_each_public_name_is_modelled_or_harmless(package):
    pytest.importorskip(package)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        names = dict(public_names(package))
    assert len(names) > 10
    unknown = [
        name
        for name, found in names.items()
        if not is_modelled(package, name, found)
        if not any(fnmatchcase(name, pattern) for pattern in HARMLESS[package].split())
    ]
    assert unknown == []
