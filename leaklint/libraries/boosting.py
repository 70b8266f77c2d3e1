"""XGBoost, LightGBM and CatBoost, through their scikit-learn classes and their own functions."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Call, Const, Scalar, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.signature import Signature
from leaklint.libraries.common import each, first_argument, nothing
from leaklint.libraries.learning import validation
from leaklint.libraries.learning.boosted import Booster, RoundLogger, Stopper, params_in
from leaklint.libraries.learning.estimator import Fit, fit_of
from leaklint.libraries.learning.samples import features_and_target, samples
from leaklint.libraries.learning.splitting import Splitter, SplitterKind
from leaklint.libraries.roles import choices
from leaklint.libraries.tables import files
from leaklint.trace.facts import Score
from leaklint.trace.kinds import Curve, ScoreKind
from leaklint.trace.marks import list_marks


class XGBoost(Booster):
    unnamed = "validation_{}"


class LightGBM(Booster):
    stops_on_any = True
    unnamed = "valid_{}"

    def cannot_stop(self, options: dict[str, Value]) -> bool:
        return self.param("boosting_type", "boosting", "boost") == "dart"


class CatBoost(Booster):
    unnamed = "validation_{}"
    keeps_best = True

    def method(self, call: Call) -> Value:
        if call.name not in ("grid_search", "randomized_search"):
            return super().method(call)
        call = call.using(_SEARCH)
        if (fit := fit_of(call)) is None:
            return Scalar()
        grid, cv = call.get("grid") or NONE, call.get("cv") or NONE
        search = validation.Search(call.with_args(self, grid, cv=cv))
        search.fit(fit)
        self.own |= search.choice
        self.restore(search.best)
        found = {"params": search.choice, "cv_results": search.scores | search.choice}
        return Dict((Const(name), Scalar(marks)) for name, marks in found.items())


_LABELLED = Signature("data as X, label as y")
_STOPPER = Signature("rounds, metric_name, data_name")
_SEARCH = Signature("param_grid|param_distributions as grid, X, y, cv")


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
    if names := call.get("valid_names"):
        call.kwargs = {**call.kwargs, "valid_names": names}
    model.fit(fit)
    return model


def _cross_validate(call: Call, kind: type[Booster], package: str) -> Value:
    model, fit = _prepare(call, kind, package)
    shuffle = Const(False) if model.param("has_time") else call.get("shuffle") or NONE
    made = Call(call.run, f"{package}.cv", (), {"shuffle": shuffle, "random_state": Const(0)})
    in_order = call.const("type") == "TimeSeries"
    folds = call.get("folds") or Splitter(made, SplitterKind(stratified=True, temporal=in_order))
    marks = validation.fold_scores(model, fit, folds, ScoreKind.FOLDS, Curve.ROUNDS)
    scores = list_marks(Score, marks)
    callbacks = call.get("callbacks") or Scalar()
    # The folds' table holds every round, also where a single fit would go back to its best.
    stops = Booster.stops(model, {**model.params, **call.kwargs, "use_best_model": Const(False)})
    if scores and (stops or any(isinstance(c, Stopper) for c in callbacks.children())):
        marks |= choices.record(call.run, scores, f"`{fit.name}`", stops=True)
    return Scalar(marks)


def _stored_booster(call: Call) -> Value:
    model = Booster(call)
    model.composable = False
    model.restore(files.stored(call.run, call.get("path")))
    return model


def _library(
    package: str, alias: str, kind: type[Booster], classes: str, train: str, cv: str
) -> Library:
    """`train` and `cv` are the signatures of the functions of those names."""
    return Library(
        packages=(package,),
        aliases={alias: package},
        learns=True,
        calls={
            **each(classes, kind),
            "Booster": takes("*, model_file as path", _stored_booster),
            **each("DMatrix Dataset Pool", takes("data as X, label as y", samples)),
            **each(
                "QuantileDMatrix ExtMemQuantileDMatrix", lambda call: samples(call.using(_LABELLED))
            ),
            **each("early_stopping early_stop", Stopper),
            "EarlyStopping": lambda call: Stopper(call.using(_STOPPER)),
            "record_evaluation": lambda call: RoundLogger(first_argument(call)),
            **each("log_evaluation plot_importance plot_tree plot_metric", nothing),
            "train": takes(train, lambda call: _train(call, kind, package)),
            "cv": takes(f"{cv}, shuffle=True", lambda call: _cross_validate(call, kind, package)),
        },
    )


XGBOOST = _library(
    "xgboost",
    "xgb",
    XGBoost,
    "XGBModel XGBClassifier XGBRegressor XGBRanker XGBRFClassifier XGBRFRegressor",
    "params, dtrain as X, num_boost_round, evals as watched",
    "params, dtrain as X, num_boost_round, nfold, stratified, folds, *",
)
LIGHTGBM = _library(
    "lightgbm",
    "lgb",
    LightGBM,
    "LGBMClassifier LGBMRegressor LGBMRanker LGBMModel DaskLGBMClassifier DaskLGBMRegressor "
    "DaskLGBMRanker",
    "params, train_set as X, num_boost_round, valid_sets as watched, valid_names",
    "params, train_set as X, num_boost_round, folds, *",
)
CATBOOST = _library(
    "catboost",
    "catboost",
    CatBoost,
    "CatBoostClassifier CatBoostRegressor CatBoostRanker CatBoost",
    "pool|dtrain as X, params",
    "pool|dtrain as X, params, *, folds",
)
