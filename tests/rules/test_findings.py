"""Severity, confidence, related places and hints."""

import pytest

import leaklint
from cases import FOLDER, lint, load


def only_finding(name):
    (found,) = lint(load(FOLDER / f"{name}.py")[0])
    return found


@pytest.mark.parametrize(
    ("name", "severity", "confidence"),
    [
        ("LL101/leak_scaler_then_split", "warning", "high"),
        ("LL101/leak_no_model_yet", "warning", "medium"),
        ("LL101/leak_unknown_step", "note", "medium"),
        ("LL101/leak_columns_by_support_mask", "error", "high"),
        ("LL101/leak_columns_by_importance", "error", "high"),
        ("LL101/leak_imputed_by_class", "error", "high"),
        ("LL101/leak_model_fills_the_gaps", "warning", "high"),
        ("LL101/leak_correlation_filter_in_a_comprehension", "warning", "high"),
        ("LL102/leak_transform_mean", "error", "high"),
        ("LL102/leak_scikit_learn_encoder", "warning", "high"),
        ("LL103/leak_smote_then_split", "error", "high"),
        ("LL103/leak_undersampled", "warning", "high"),
        ("LL201/leak_lags_and_default_shuffle", "error", "high"),
        ("LL201/leak_datetime_index_and_plain_folds", "warning", "high"),
        ("LL201/leak_fold_loop", "warning", "medium"),
        ("LL202/leak_groups_ignored_in_a_loop", "error", "high"),
        ("LL202/leak_visits_numbered_by_patient", "warning", "medium"),
        ("LL401/leak_target_never_dropped", "error", "high"),
        ("LL401/leak_log_of_the_target_left_in", "error", "high"),
        ("LL401/leak_frame_as_a_dict_with_its_label", "warning", "medium"),
        ("LL401/leak_values_changed_in_one_class", "warning", "medium"),
    ],
)
def test_severity_and_confidence(name, severity, confidence):
    found = only_finding(name)
    assert (found.severity, found.confidence) == (severity, confidence)


def test_a_finding_shows_the_cause_the_split_and_the_score():
    found = only_finding("LL101/leak_scaler_then_split")
    assert [place.line - found.line for place in found.related] == [1, 3]
    assert "`X_test`" in found.message
    assert "`X_train`" in found.help
    assert "make_pipeline(StandardScaler(), model)" in found.help


HEAD = """\
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit, cross_val_score, train_test_split
import team
df = pd.read_csv("a.csv")
"""
SHUFFLED = "a, b = train_test_split(df)\nprint(m.fit(a[['x']], a.y).score(b[['x']], b.y))\n"
OWN_SPLIT = "df['x'] -= df['x'].mean()\n" + SHUFFLED.replace("train_test_split", "team.part")


@pytest.mark.parametrize(
    ("setting", "code", "without", "with_hint"),
    [
        ('time-columns = ["tick"]', "df = df.drop(columns='tick')\n" + SHUFFLED, [], ["LL201"]),
        (
            'time-columns = ["tick"]',
            "df['date'] = pd.to_datetime(df.date)\n" + SHUFFLED,
            ["LL201"],
            [],
        ),
        ('group-columns = ["farm"]', "df = df.drop(columns='farm')\n" + SHUFFLED, [], ["LL202"]),
        (
            'known-in-advance-columns = ["promo"]',
            "print(cross_val_score(m, df[['promo']].shift(-1), df.y, cv=TimeSeriesSplit()))",
            ["LL402"],
            [],
        ),
        ('learned-steps = ["team.embed"]', "df = team.embed(df)\n" + SHUFFLED, [], ["LL101"]),
        (
            'stateless-steps = ["team.Clean"]',
            "df = team.Clean().fit_transform(df)\n" + SHUFFLED,
            ["LL101"],
            [],
        ),
        ('splitters = ["team.part"]', OWN_SPLIT, [], ["LL101"]),
    ],
)
def test_hints(tmp_path, setting, code, without, with_hint):
    def found():
        return [d.code for d in leaklint.check_source(HEAD + code, str(tmp_path / "a.py"))]

    assert found() == without
    (tmp_path / "leaklint.toml").write_text(setting)
    assert found() == with_hint


@pytest.mark.parametrize(
    ("code", "key", "name", "settled"),
    [
        ("df = team.Clean().fit_transform(df)\n" + SHUFFLED, "learned-steps", "Clean", "warning"),
        (
            "a, b = train_test_split(df)\nm = team.Net().fit(a[['x', 'y']], a.y)\n"
            "print(m.score(b[['x', 'y']], b.y))\n",
            "models",
            "Net",
            "error",
        ),
    ],
)
def test_a_guess_is_a_note_until_its_hint_settles_it(tmp_path, code, key, name, settled):
    [guessed] = leaklint.check_source(HEAD + code, str(tmp_path / "a.py"))
    assert guessed.severity == "note"
    assert f"`team.{name}` under `{key}`" in guessed.help
    (tmp_path / "leaklint.toml").write_text(f'{key} = ["team.{name}"]')
    [sure] = leaklint.check_source(HEAD + code, str(tmp_path / "a.py"))
    assert (sure.code, sure.severity) == (guessed.code, settled)


def test_an_unknown_step_that_is_given_the_target_is_a_warning():
    code = "Z = team.Pick().fit_transform(df[['x']], df.y)\nprint(cross_val_score(m, Z, df.y))\n"
    [found] = leaklint.check_source(HEAD + code, "a.py")
    assert (found.severity, found.confidence) == ("warning", "medium")
