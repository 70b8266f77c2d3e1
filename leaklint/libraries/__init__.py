"""What each library's calls do. The interpreter knows none of this by itself."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.interpreter.library import Catalogue, Library, Signed
from leaklint.libraries import (
    boosting,
    decompositions,
    file_paths,
    frameworks,
    huggingface,
    indicators,
    keras,
    mlxtend,
    numpy,
    pandas,
    plotting,
    polars,
    pyspark,
    pyspark_ml,
    python,
    scipy,
    scipy_signals,
    sklearn,
    sklearn_contrib,
    statsmodels,
    stub_primitives,
    tensorflow_sessions,
    torch,
    tuners,
)
from leaklint.libraries.hinted import from_hints
from leaklint.libraries.hooks import LibraryHooks
from leaklint.libraries.learning import splitting, validation
from leaklint.libraries.learning.estimator import FITS, PREDICTS
from leaklint.libraries.pipelines import dagster, kedro
from leaklint.libraries.settings import by_name, command_line, formats, hydra, records
from leaklint.libraries.storage import links, other_files
from leaklint.libraries.tables import protocol
from leaklint.trace.hints import Hints

# An unbound name, or a method of a table whose library is not known, is looked for in this order.
BUILT_IN: tuple[Library, ...] = (
    protocol.LIBRARY,
    python.BUILTINS,
    sklearn.LIBRARY,
    pandas.OWN,
    pandas.LIBRARY,
    sklearn_contrib.IMBALANCED_LEARN,
    boosting.XGBOOST,
    boosting.LIGHTGBM,
    boosting.CATBOOST,
    tensorflow_sessions.LIBRARY,
    keras.LIBRARY,
    numpy.OWN,
    numpy.LIBRARY,
    sklearn_contrib.CATEGORY_ENCODERS,
    sklearn_contrib.FEATURE_ENGINE,
    mlxtend.LIBRARY,
    sklearn_contrib.OTHERS,
    *frameworks.LIBRARIES,
    torch.LIBRARY,
    torch.OWN,
    torch.GRAPH_BENCHMARKS,
    tuners.OPTUNA,
    tuners.OTHERS,
    scipy.LIBRARY,
    scipy_signals.LIBRARY,
    decompositions.MODES,
    decompositions.WAVELETS,
    decompositions.SMOOTHERS,
    indicators.LIBRARY,
    statsmodels.LIBRARY,
    statsmodels.PATSY,
    polars.OWN,
    polars.LIBRARY,
    pyspark.OWN,
    pyspark.LIBRARY,
    pyspark_ml.LIBRARY,
    huggingface.DATASETS,
    huggingface.TRANSFORMERS,
    huggingface.EVALUATE,
    pandas.DASK_FRAMES,
    pandas.MARKET_DATA,
    python.STANDARD,
    *formats.LIBRARIES,
    *command_line.LIBRARIES,
    *hydra.LIBRARIES,
    records.LIBRARY,
    by_name.LIBRARY,
    kedro.LIBRARY,
    dagster.LIBRARY,
    file_paths.LIBRARY,
    other_files.LIBRARY,
    plotting.LIBRARY,
    stub_primitives.LIBRARY,
)


def catalogue_for(hints: Hints, plugins: Sequence[Library] = ()) -> Catalogue:
    own = [from_hints(hints), *plugins]
    signs = [
        *_splitting_or_training(),
        *FITS,
        *links.WRITING,
        *PREDICTS,
        "split",
        "score",
        "evaluate",
        "pipeline",
    ]
    signs += [name.rpartition(".")[2] for library in own for name in library.calls]
    return Catalogue(own, BUILT_IN, LibraryHooks(signs))


_SPLIT_OR_TRAIN = (
    *(splitting.train_test_split, splitting.random_split, torch.backward),
    *(validation.cross_val_score, validation.cross_val_predict, validation.Search),
)


def _splitting_or_training() -> set[str]:
    """The functions, classes and `.methods(` that split rows, or train other than by `fit`."""
    found = set()
    for library in BUILT_IN:
        for name, entry in (*library.calls.items(), *library.table_methods.items()):
            handler = entry.handler if isinstance(entry, Signed) else entry
            if isinstance(handler, splitting.SplitterKind) or handler in _SPLIT_OR_TRAIN:
                found.add(f".{name}(" if name in library.table_methods else name)
    return found


def signs_of_learning() -> set[str]:
    """Names, one of which a file must hold to split rows or to train other than by `fit`."""
    found = {*_splitting_or_training(), ".train(", "permutation(", "frac=1"}
    for library in BUILT_IN:
        if library.learns:
            # A short alias, such as `tf`, is part of too many other words.
            found.update(library.packages, (alias for alias in library.aliases if len(alias) > 2))
    return {word for word in found if not any(other in word for other in found - {word})}


def signs_of_reading() -> tuple[str, ...]:
    return links.READING


def signs_of_writing() -> tuple[str, ...]:
    return links.WRITING
