"""XGBoost, LightGBM and CatBoost, through their scikit-learn classes and their own functions."""

from __future__ import annotations

from leaklint.interpreter import choices
from leaklint.interpreter.call import Call
from leaklint.interpreter.library import Library
from leaklint.interpreter.values import Const, Scalar, Value
from leaklint.libraries.common import each, nothing
from leaklint.libraries.learning import validation
from leaklint.libraries.learning.boosted import STOPS, Booster, Stopper, params_in
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.samples import features_and_target, samples
from leaklint.libraries.learning.splitting import Splitter, SplitterKind
from leaklint.trace.facts import Score
from leaklint.trace.kinds import Curve, ScoreKind
from leaklint.trace.marks import list_marks

_ROWS = ("dtrain", "train_set", "pool")


class CatBoost(Booster):
    keeps_best = True


def _prepare(call: Call, kind: type[Booster], package: str) -> tuple[Booster, Fit]:
    """CatBoost's functions take the rows first; the others take the parameters first."""
    at = 0 if kind is CatBoost else 1
    params = call.get(1 - at, "params")
    model = kind(Call(call.run, package, [params] if params else [], params_in(params)))
    model.composable = False
    rows = features_and_target(call.run, call.get(at, *_ROWS) or Scalar(), None)
    name = call.run.words(call.node.func) if call.node else call.name
    return model, Fit(call, *rows, name, call.words(at, *_ROWS))


def _train(call: Call, kind: type[Booster], package: str) -> Value:
    model, fit = _prepare(call, kind, package)
    if watched := call.get(3):
        call.kwargs = {**call.kwargs, "evals": watched}
    model.fit(fit)
    return model


def _cross_validate(call: Call, kind: type[Booster], package: str) -> Value:
    model, fit = _prepare(call, kind, package)
    shuffle = call.get(None, "shuffle") or Const(True)
    made = Call(call.run, f"{package}.cv", (), {"shuffle": shuffle, "seed": Const(0)})
    folds = call.get(None, "folds") or Splitter(made, SplitterKind(stratified=True))
    marks = validation.fold_scores(model, fit, folds, ScoreKind.FOLDS)
    scores = list_marks(Score, marks)
    for score in scores:
        score.curve = Curve.ROUNDS
    callbacks = call.get(None, "callbacks") or Scalar()
    stops = any(name in call.kwargs or name in model.params for name in STOPS)
    if scores and (stops or any(isinstance(c, Stopper) for c in callbacks.children())):
        marks |= choices.record(call.run, scores, f"`{fit.name}`", stops=True)
    return Scalar(marks)


def _library(package: str, alias: str, kind: type[Booster], classes: str) -> Library:
    return Library(
        packages=(package,),
        aliases={alias: package},
        calls={
            **each(classes, kind),
            **each("DMatrix QuantileDMatrix Dataset Pool", samples),
            **each("early_stopping EarlyStopping early_stop", Stopper),
            **each("log_evaluation plot_importance plot_tree plot_metric", nothing),
            "train": lambda call: _train(call, kind, package),
            "cv": lambda call: _cross_validate(call, kind, package),
        },
    )


XGBOOST = _library(
    "xgboost", "xgb", Booster, "XGBClassifier XGBRegressor XGBRanker XGBRFClassifier XGBRFRegressor"
)
LIGHTGBM = _library("lightgbm", "lgb", Booster, "LGBMClassifier LGBMRegressor LGBMRanker LGBMModel")
CATBOOST = _library(
    "catboost", "catboost", CatBoost, "CatBoostClassifier CatBoostRegressor CatBoostRanker CatBoost"
)
