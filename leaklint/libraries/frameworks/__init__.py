"""Frameworks that train, validate and pick models by themselves, and trackers of their scores.

A module of this folder is imported only once a file uses one of its packages.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

from leaklint.interpreter.core import Call, Handler, Value
from leaklint.interpreter.library import Library
from leaklint.libraries import stubs
from leaklint.libraries.common import each
from leaklint.libraries.tables import methods


def _found_in(module: str) -> Callable[[str], Handler | None]:
    """The module's `CALLS`, which are keyed as a library's are, and then its `fallback`."""

    def find(dotted: str) -> Handler | None:
        model, parts = vars(import_module(f"{__name__}.{module}")), dotted.split(".")
        calls: dict[str, Handler] = model.get("CALLS", {})
        ends = (".".join(parts[start:]) for start in range(len(parts)))
        found = next((calls[end] for end in ends if end in calls), None)
        return found or (model["fallback"](dotted) if "fallback" in model else None)

    return find


def _framework(module: str, packages: str) -> Library:
    return Library(tuple(packages.split()), fallback=_found_in(module), learns=True)


def _method(module: str, name: str) -> Handler:
    def handle(call: Call) -> Value:
        handler: Handler = getattr(import_module(f"{__name__}.{module}"), name)
        return handler(call)

    return handle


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
            "lightning",
            "Trainer LightningModule LightningDataModule ModelCheckpoint EarlyStopping "
            "LightningCLI Fabric from_argparse_args",
        ),
        # Many projects keep their own modules for it in a `lightning.py`.
        local=True,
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
            for task in ("classification", "regression", "time_series")
            for name, stub in stubs.classes("pycaret", _PYCARET).items()
        }
        | {
            f"time_series.{name}": stubs.classes("pycaret", own)[own]
            for name, own in (
                ("setup", "setup_forecasting"),
                ("TSForecastingExperiment", "TSForecastingExperiment"),
            )
        },
        learns=True,
    ),
    replace(
        _framework("autogluon", "autogluon"),
        table_methods={
            "train_test_split": _method("autogluon", "split_frame"),
            "slice_by_timestep": _method("autogluon", "slice_frame"),
        },
        lends_methods=False,
    ),
    replace(
        _framework("darts", "darts"),
        # It is also the name of a method of architecture search, and of its projects' packages.
        local=True,
        table_methods={
            **each(
                "split_before split_after drop_before drop_after", _method("darts", "slice_series")
            ),
            **each("pd_series pd_dataframe univariate_values all_values", methods.same),
        },
    ),
    _framework("arima", "statsmodels pmdarima"),
    _framework("prophet", "prophet fbprophet neuralprophet"),
    _framework("sktime", "sktime aeon"),
    _framework("nixtla", "mlforecast statsforecast neuralforecast utilsforecast"),
    _framework("accelerate", "accelerate apex"),
    _framework("geometric", "torch_geometric"),
    _framework("mne", "mne pyriemann"),
    Library(
        packages=("mlflow", "wandb", "tensorboardX", "dvclive", "neptune", "comet_ml"),
        fallback=_found_in("trackers"),
    ),
    Library(("torch",), calls={"SummaryWriter": _method("trackers", "Tracker")}),
    _framework("automl", "evalml tpot flaml autosklearn supervised autokeras"),
)
