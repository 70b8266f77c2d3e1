"""MNE-Python. A row is an epoch."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Context, Handler, Scalar, Table, Value
from leaklint.interpreter.library import takes
from leaklint.libraries import sklearn
from leaklint.libraries.common import each, first_argument
from leaklint.libraries.learning import validation
from leaklint.libraries.learning.samples import Samples
from leaklint.libraries.learning.steps import StepKind
from leaklint.libraries.tables import files, selecting
from leaklint.libraries.tables.types import ARRAY
from leaklint.trace.data import Data

_SPATIAL_FILTERS = StepKind("the spatial filters", mixes=True, supervised=True, draws=False)


class Epochs(Samples):
    """Filtering, cropping and picking channels all work within each epoch."""

    def item(self, run: Context, key: Value) -> Value:
        # A text picks the epochs of one event, and is no column.
        by_event = isinstance(key, Scalar) and key.text is not None
        picked = self.changed(lambda d: selecting.pick_rows(run, d, Value() if by_event else key))
        return Epochs(picked.features, picked.target)

    def attribute(self, run: Context, name: str) -> Value:
        return self.batch.items[1] if name == "events" else Scalar()

    def method(self, call: Call) -> Value:
        return Table(self.features) if call.name == "get_data" else self


class Artefacts(Value):
    """`ICA`, which takes blinks and heartbeats out of a recording, and knows of no labels."""

    def method(self, call: Call) -> Value:
        return first_argument(call) if call.name == "apply" else self


def _epochs(data: Data) -> Epochs:
    data = data._replace(frame=False, type=ARRAY)
    return Epochs(data.drop(["event"]).blurred(), data.column("event"))


def _read_epochs(call: Call) -> Value:
    return _epochs(call.run.rows_in(files.recall(call, call.get("path"), frame=False)))


def _scaler(call: Call) -> Value:
    """Without "mean" or "median", each type of channel has a fixed scale."""
    learns = call.const("scalings") in ("mean", "median")
    return (sklearn.SCALER if learns else sklearn.STATELESS)(call)


CALLS: dict[str, Handler] = {
    "read_epochs": takes("fname as path", _read_epochs),
    **each(
        "Epochs make_fixed_length_epochs concatenate_epochs",
        lambda call: _epochs(call.run.source("epochs")),
    ),
    **each("CSP SPoC EMS Xdawn XdawnTransformer XdawnCovariances", _SPATIAL_FILTERS),
    **each("UnsupervisedSpatialFilter SSD TangentSpace", sklearn.PROJECTION),
    "ICA": lambda call: Artefacts(),
    "Scaler": takes("info, scalings", _scaler),
    **each(
        "Vectorizer PSDEstimator FilterEstimator TemporalFilter TimeFrequency Covariances",
        StepKind(mixes=True, draws=False),
    ),
    **each(
        "SlidingEstimator GeneralizingEstimator LinearModel",
        lambda call: call.get(0, "base_estimator", "model") or Value(),
    ),
    "cross_val_multiscore": takes(
        "estimator, X, y, groups, scoring, cv", validation.cross_val_score
    ),
}
