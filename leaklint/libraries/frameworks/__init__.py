"""Frameworks that train, validate and pick models by themselves, and trackers of their scores.

A module of this folder is imported only once a file uses one of its packages.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from leaklint.interpreter.core import Handler
from leaklint.interpreter.library import Library
from leaklint.libraries import stubs


def _found_in(module: str) -> Callable[[str], Handler | None]:
    """The module's `CALLS`, which are keyed as a library's are, and then its `fallback`."""

    def find(dotted: str) -> Handler | None:
        model, parts = import_module(f"{__name__}.{module}"), dotted.split(".")
        ends = (".".join(parts[start:]) for start in range(len(parts)))
        found = next((model.CALLS[end] for end in ends if end in model.CALLS), None)
        return found or (model.fallback(dotted) if hasattr(model, "fallback") else None)

    return find


def _framework(module: str, packages: str) -> Library:
    return Library(tuple(packages.split()), fallback=_found_in(module), learns=True)


def _stubbed(module: str, names: str) -> Callable[[str], Handler | None]:
    """Unlike `calls`, this is not searched for a name that lacks its import."""
    found = stubs.classes(module, names)
    return lambda dotted: found.get(dotted.rpartition(".")[2])


_PYCARET = (
    "setup compare_models create_model tune_model ensemble_model blend_models stack_models "
    "calibrate_model optimize_threshold automl plot_model evaluate_model predict_model "
    "finalize_model pull get_config get_leaderboard ClassificationExperiment RegressionExperiment"
)

LIBRARIES = (
    Library(
        packages=("lightning", "pytorch_lightning"),
        fallback=_stubbed(
            "lightning", "Trainer LightningModule LightningDataModule ModelCheckpoint EarlyStopping"
        ),
        learns=True,
    ),
    Library(
        packages=("keras_tuner", "kerastuner"),
        fallback=_stubbed(
            "keras_tuner", "Tuner RandomSearch GridSearch Hyperband BayesianOptimization HyperModel"
        ),
        learns=True,
    ),
    Library(
        packages=("pycaret",),
        calls={
            f"{task}.{name}": stub
            for name, stub in stubs.classes("pycaret", _PYCARET).items()
            for task in ("classification", "regression")
        },
        learns=True,
    ),
    _framework("autogluon", "autogluon"),
    _framework("automl", "evalml tpot flaml autosklearn supervised autokeras"),
)
