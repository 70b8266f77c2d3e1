"""Optuna, Hyperopt, scikit-optimize and bayes_opt: each calls an objective and keeps the best."""

from __future__ import annotations

from collections.abc import Callable

from leaklint.interpreter.core import NONE, Call, Const, Context, Scalar, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.journal import State, Stateful, any_marks
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.signature import Signature
from leaklint.libraries.common import each, summary
from leaklint.libraries.learning import validation
from leaklint.libraries.roles import choices
from leaklint.trace.facts import Score
from leaklint.trace.marks import NO_MARKS, Marks, list_marks, remove_marks

_SETTINGS = frozenset(["best_params", "params", "x", "argmin", "number", "user_attrs", "misc"])
# These hold every trial's score, and name no winner until the code takes one.
_LISTINGS = ("results", "yi", "func_vals", "losses", "trials_dataframe")
_NO_RESULT = frozenset(
    [
        *("study_name", "direction", "directions", "sampler", "pruner", "metric_names", "state"),
        *("system_attrs", "distributions", "datetime_start", "datetime_complete", "duration"),
        *("x_iters", "Xi", "vals", "idxs", "tids", "models", "space", "specs"),
    ]
)

TELL = Signature("trial|x|params, values|y|target as score")
OPTIMIZE = Signature("func as objective")


class Trial(Scalar):
    """One try of a tuner. Of its fields, only the results hold its score."""

    def attribute(self, run: Context, name: str) -> Value:
        if name in _NO_RESULT or name in _SETTINGS:
            return Scalar(remove_marks(Score, self.own))
        return super().attribute(run, name)


class _Suggestions(Scalar):
    """The trial that an objective is given. It keeps what the objective notes on it."""

    def __init__(self, marks: Marks, notes: Dict) -> None:
        super().__init__(marks)
        self.notes = notes

    def method(self, call: Call) -> Value:
        if call.name == "report":
            # The figure goes to the pruner, and not to a reader.
            return NONE
        if call.name != "set_user_attr":
            return super().method(call)
        self.notes.put(call.get(0, "key") or NONE, call.get(1, "value") or NONE)
        return NONE


class Study(Stateful, Value):
    """A tuner, or its result. Its settings carry the choice, and all else the best score too."""

    scores: State[Marks] = State(any_marks, NO_MARKS)
    choice: State[Marks] = State(any_marks, NO_MARKS)

    def __init__(self, call: Call) -> None:
        self.made, self.notes = call, Dict()

    def tune(self, call: Call, attempt: Callable[[Scalar], Value]) -> None:
        run = call.run
        with run.sweeping() as varies:
            scores = list_marks(Score, attempt(_Suggestions(varies, self.notes)).marks)
        # Scores from before are only numbers that the objective works with.
        self._choose(call, [score for score in scores if not varies.isdisjoint(score.loops)])

    def _choose(self, call: Call, scores: list[Score]) -> None:
        self.scores = frozenset(scores)
        held_out = [score for score in scores if score.held_out]
        if held_out and 1 not in (call.const("n_trials"), call.const("max_evals")):
            self.choice = choices.record(call.run, held_out, f"`{call.receiver_words}`")

    def attribute(self, run: Context, name: str) -> Value:
        if name == "user_attrs" and self.notes.entries:
            return self.notes.__copy__().marked(self.choice)
        if name in _SETTINGS:
            return Scalar(self.choice)
        if name in _NO_RESULT:
            return Scalar()
        if name in _LISTINGS:
            return Scalar(self.scores)
        if name == "trials":
            return Seq((), Trial(self.scores))
        if name == "best_trials":
            return Seq((), self)
        return self if name in ("best_trial", "max", "res") else Scalar(self.scores | self.choice)

    def item(self, run: Context, key: Value) -> Value:
        return self.attribute(run, str(key.value)) if isinstance(key, Const) else self

    @property
    def marks(self) -> Marks:
        return self.scores | self.choice

    def method(self, call: Call) -> Value:
        run = call.run
        if call.name == "optimize":
            objective = call.using(OPTIMIZE).get("objective") or NONE
            self.tune(call, lambda trial: run.call(objective, trial))
        elif call.name == "maximize":
            objective = self.made.get("objective") or NONE
            self.tune(call, lambda trial: objective.call(Call(run, "", spread=trial)))
        elif call.name in ("ask", "suggest"):
            return Scalar(frozenset(run.loops[-1:]))
        elif call.name in ("tell", "register"):
            self._choose(call, list_marks(Score, (call.using(TELL).get("score") or NONE).marks))
            return Scalar()
        elif call.name in _LISTINGS:
            return self.attribute(run, call.name)
        elif call.name == "get_trials":
            return self.attribute(run, "trials")
        else:
            return Scalar(self.marks)
        return NONE


def minimize(call: Call) -> Study:
    run, study = call.run, Study(call)
    objective = call.get("objective") or NONE
    study.tune(call, lambda trial: run.call(objective, trial))
    return study


def _fmin(call: Call) -> Value:
    study, trials = minimize(call), call.get("trials")
    if isinstance(trials, Study):
        trials.scores, trials.choice = study.scores, study.choice
    return Scalar(study.choice)


OPTUNA = Library(
    packages=("optuna", "optuna_integration"),
    aliases={"optuna": "optuna"},
    calls={**each("create_study load_study", Study), "OptunaSearchCV": validation.Search},
    fallback=lambda dotted: lambda call: Scalar(),
)

OTHERS = Library(
    packages=("hyperopt", "skopt", "bayes_opt"),
    calls={
        "fmin": takes("fn as objective, *, trials", _fmin),
        **each("Trials SparkTrials Optimizer", Study),
        "BayesianOptimization": takes("f as objective", Study),
        **each(
            "gp_minimize forest_minimize gbrt_minimize dummy_minimize",
            takes("func as objective", minimize),
        ),
        "space_eval": summary,
    },
)
