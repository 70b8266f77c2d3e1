"""XGBoost, LightGBM and CatBoost, through their scikit-learn classes and their own functions."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Call, Const, Scalar, Value
from leaklint.interpreter.library import Library, takes
from leaklint.libraries.common import each, nothing
from leaklint.libraries.learning import validation
from leaklint.libraries.learning.boosted import STOPS, Booster, Stopper, params_in
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.samples import features_and_target, samples
from leaklint.libraries.learning.splitting import Splitter, SplitterKind
from leaklint.libraries.roles import choices
from leaklint.libraries.tables import files
from leaklint.trace.facts import Score
from leaklint.trace.kinds import Curve, ScoreKind
from leaklint.trace.marks import list_marks


class CatBoost(Booster):
    keeps_best = True


def _prepare(call: Call, kind: type[Booster], package: str) -> tuple[Booster, Fit]:
    params = call.get("params")
    model = kind(Call(call.run, package, [params] if params else [], params_in(params)))
    model.composable = False
    rows = features_and_target(call.run, call.get("X") or Scalar(), None)
    name = call.run.words(call.node.func) if call.node else call.name
    return model, Fit(call, *rows, name, call.words("X"))


def _train(call: Call, kind: type[Booster], package: str) -> Value:
    model, fit = _prepare(call, kind, package)
    if watched := call.get("watched"):
        call.kwargs = {**call.kwargs, "evals": watched}
    model.fit(fit)
    return model


def _cross_validate(call: Call, kind: type[Booster], package: str) -> Value:
    model, fit = _prepare(call, kind, package)
    shuffle = call.get("shuffle") or NONE
    made = Call(call.run, f"{package}.cv", (), {"shuffle": shuffle, "random_state": Const(0)})
    folds = call.get("folds") or Splitter(made, SplitterKind(stratified=True))
    marks = validation.fold_scores(model, fit, folds, ScoreKind.FOLDS, Curve.ROUNDS)
    scores = list_marks(Score, marks)
    callbacks = call.get("callbacks") or Scalar()
    stops = any(name in call.kwargs or name in model.params for name in STOPS)
    if scores and (stops or any(isinstance(c, Stopper) for c in callbacks.children())):
        marks |= choices.record(call.run, scores, f"`{fit.name}`", stops=True)
    return Scalar(marks)


def _stored_booster(call: Call) -> Value:
    model = Booster(call)
    model.composable = False
    model.restore(files.stored(call.run, call.get("path")))
    return model


def _library(package: str, alias: str, kind: type[Booster], classes: str, train: str) -> Library:
    """`train` is the signature of the function of that name. `cv` starts the same."""
    cv = ", ".join(train.split(", ")[:2])
    return Library(
        packages=(package,),
        aliases={alias: package},
        learns=True,
        calls={
            **each(classes, kind),
            "Booster": takes("*, model_file as path", _stored_booster),
            **each("DMatrix QuantileDMatrix Dataset Pool", takes("data as X, label as y", samples)),
            **each("early_stopping EarlyStopping early_stop", Stopper),
            **each("log_evaluation plot_importance plot_tree plot_metric", nothing),
            "train": takes(train, lambda call: _train(call, kind, package)),
            "cv": takes(
                f"{cv}, *, folds, shuffle=True", lambda call: _cross_validate(call, kind, package)
            ),
        },
    )


XGBOOST = _library(
    "xgboost",
    "xgb",
    Booster,
    "XGBClassifier XGBRegressor XGBRanker XGBRFClassifier XGBRFRegressor",
    "params, dtrain as X, num_boost_round, evals as watched",
)
LIGHTGBM = _library(
    "lightgbm",
    "lgb",
    Booster,
    "LGBMClassifier LGBMRegressor LGBMRanker LGBMModel",
    "params, train_set as X, num_boost_round, valid_sets as watched",
)
CATBOOST = _library(
    "catboost",
    "catboost",
    CatBoost,
    "CatBoostClassifier CatBoostRegressor CatBoostRanker CatBoost",
    "pool|dtrain as X, params",
)
