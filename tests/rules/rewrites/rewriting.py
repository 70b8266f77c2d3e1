"""Fixes a small program, and runs it before and after with the real libraries."""

from __future__ import annotations

import contextlib
import io
import textwrap
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning
from threadpoolctl import threadpool_limits

import leaklint
from leaklint.source import apply_edits
from leaklint_rules import RULES

DEPENDABLE = {rule.code for rule in RULES if rule.dependable_rewrite}
FAILED_TRIAL = ("the rewritten code", "it would leave", "it would bring", "the finding would")

START = """\
import lightgbm as lgb
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE, RandomOverSampler
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

df = pd.read_csv("visits.csv")
"""
XY = 'X, y = df[["income", "spend"]], df["churn"]\n'
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)\n"
SCORE = """\
result = LogisticRegression().fit(X_train, y_train).score(X_test, y_test)
print(result)
"""


def program(*pieces: str, start: str = START) -> str:
    return start + "".join(textwrap.dedent(piece).lstrip("\n") for piece in pieces)


def run(code: str) -> dict[str, Any]:
    """The program's names once it has run. A fold that fails counts as a crash."""
    names: dict[str, Any] = {"__name__": "__main__"}
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()), threadpool_limits(1):
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", FitFailedWarning)
        exec(compile(code, "program.py", "exec"), names)
    assert np.isfinite(names.get("result", 0)).all()
    return names


def diagnose(code: str) -> list[leaklint.Diagnostic]:
    with warnings.catch_warnings():
        # A rewrite that raises is reported as a warning.
        warnings.simplefilter("error", RuntimeWarning)
        found = leaklint.check_source(code)
    for d in found:
        if d.code in DEPENDABLE and d.fix and d.fix.reason:
            assert not d.fix.reason.startswith(FAILED_TRIAL), d.fix
    return found


def fix(code: str) -> str:
    while fixes := [d.fix for d in diagnose(code) if d.fix and d.fix.applicable]:
        code = apply_edits(code, fixes[0].edits)
    return code


@dataclass(frozen=True)
class Fixed:
    code: str
    before: dict[str, Any]
    after: dict[str, Any]

    def has(self, *pieces: str) -> bool:
        return all(textwrap.dedent(piece).strip("\n") in self.code for piece in pieces)


def fixed(rule: str, *pieces: str, start: str = START) -> Fixed:
    """A program with a finding of `rule`. It must run before and after, and end up clean."""
    code = program(*pieces, start=start)
    assert rule in [d.code for d in diagnose(code)]
    after = fix(code)
    print(after)
    assert [(d.code, d.fix and d.fix.reason) for d in diagnose(after)] == []
    return Fixed(after, run(code), run(after))


def reason(rule: str, *pieces: str, start: str = START) -> str:
    """Why the first finding of `rule` is not fixed."""
    found = [d.fix for d in diagnose(program(*pieces, start=start)) if d.code == rule]
    assert found, f"no {rule} finding"
    assert found[0] and not found[0].applicable and found[0].reason, found[0]
    return found[0].reason
