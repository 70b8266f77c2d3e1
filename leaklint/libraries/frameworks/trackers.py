"""MLflow, Weights & Biases, TensorBoard and their like. A score that is logged is shown."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Call, Context, Handler, Scalar, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.library import takes
from leaklint.libraries.common import each, metric, shows
from leaklint.libraries.learning.composite import as_estimator
from leaklint.libraries.learning.estimator import Estimator
from leaklint.libraries.roles import scoring
from leaklint.libraries.tables import files
from leaklint.trace.facts import Choose, Score
from leaklint.trace.marks import select_marks


class Tracker(Value):
    """A run, a writer, or any part of one, such as its summary."""

    def __init__(self, call: Call) -> None:
        self.config = call.get("config")

    def attribute(self, run: Context, name: str) -> Value:
        if name == "config":
            return self.config or run.unknown("the settings of the run")
        return self if name in ("summary", "experiment", "run") else Scalar()

    def item(self, run: Context, key: Value) -> Value:
        return self

    def set_item(self, run: Context, key: Value, value: Value) -> None:
        run.show(value.marks)

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
        run.show(value.marks)

    def method(self, call: Call) -> Value:
        if call.name in ("use_artifact", "use_model"):
            return call.run.unknown_call(call)
        return _log(call)


def _log(call: Call) -> Value:
    """A plot of labels against predictions is a score too."""
    if scoring.meets_labels(call.values):
        return shows(call.with_args(metric(call)))
    return shows(call.with_args(*(v for v in call.values if not isinstance(v, Estimator))))


def _chart(call: Call) -> Value:
    """A table or a plot, which is shown once it is logged."""
    if scoring.meets_labels(call.values):
        return metric(call)
    return Scalar(select_marks((Score, Choose), call.marks))


def _log_model(call: Call) -> Value:
    """What stands for the address of a stored model is that model."""
    info = Dict()
    info.set_attribute(call.run, "model_uri", call.get("model") or Scalar())
    return info


def _save_model(call: Call) -> Value:
    return files.remember(call, call.get("path"), call.get("model") or NONE)


def _load_model(call: Call) -> Value:
    address = call.get("model_uri") or NONE
    return files.recall(call, address, frame=None) if isinstance(address, Scalar) else address


def _evaluate(call: Call) -> Value:
    run, rows, target = call.run, call.data("data"), call.const("targets")
    if rows is None or call.get("model_uri") is None:
        return Scalar()
    features = rows.drop([target]) if isinstance(target, str) else rows.blurred()
    scores = as_estimator(run, _load_model(call)).score(run, features, call.words("data"))
    run.show(scores)
    return Scalar(scores)


CALLS: dict[str, Handler] = {
    **each(
        "start_run active_run MlflowClient wandb.init SummaryWriter Live init_run Experiment",
        Tracker,
    ),
    **each(
        "log log_metric log_metrics log_param log_params log_dict log_text log_table set_tag "
        "set_tags summary.update",
        _log,
    ),
    "log_model": takes("sk_model|xgb_model|lgb_model|pytorch_model|model as model", _log_model),
    "save_model": takes(
        "sk_model|xgb_model|lgb_model|pytorch_model|model as model, path", _save_model
    ),
    "load_model": takes("model_uri", _load_model),
    **each(
        "mlflow.evaluate models.evaluate", takes("model as model_uri, data, *, targets", _evaluate)
    ),
    **each("Table Histogram Image confusion_matrix roc_curve pr_curve", _chart),
    **each("autolog infer_signature log_input from_pandas watch finish", lambda call: Scalar()),
}
