"""`leaklint.toml` and `[tool.leaklint]`."""

import pytest

import leaklint
from leaklint.config import ConfigError, settings_for
from scratch import CLEAN, LEAKY, LOAD, SCORE, TUNED, Project


def codes(project: Project, configuration: str, text: str) -> list[str]:
    project.write("leaklint.toml", configuration)
    return [d.code for d in leaklint.check_file(project.write("a.py", text))]


def test_the_nearest_file_holds(project: Project) -> None:
    project.write("pyproject.toml", '[tool.leaklint]\nignore = ["LL101"]\n')
    project.write("silent/pyproject.toml", '[project]\ndependencies = ["leaklint-ml"]\n')
    project.write("template/pyproject.toml", "{% if not toml %}")
    project.write("own/leaklint.toml", "")
    project.write("own/pyproject.toml", '[tool.leaklint]\nignore = ["LL101"]\n')
    for folder in (".", "silent", "template", "own", "own/deep"):
        project.write(f"{folder}/a.py", LEAKY)
    assert project.found() == ["own/a.py LL101", "own/deep/a.py LL101"]
    assert project.found(cwd="silent") == []


def test_options_win_over_the_file(project: Project) -> None:
    project.write("leaklint.toml", 'ignore = ["LL101"]\nfail-on = "never"\n')
    project.write("strict.toml", 'select = ["LL1"]\n')
    project.write("a.py", LEAKY)
    project.write("b.py", TUNED)
    assert project.check().status == 0
    assert project.check("--fail-on", "warning").status == 1
    assert project.found("--select", "LL1") == ["a.py LL101"]
    assert project.found("--config", "strict.toml") == ["a.py LL101"]


def test_per_file_ignores(project: Project) -> None:
    ignores = '"old/" = ["LL1"]\n"*_draft.py" = ["ALL"]\n"!reports/**" = ["LL301"]\n'
    project.write("pyproject.toml", f"[tool.leaklint.per-file-ignores]\n{ignores}")
    for name in ("old/deep/a.py", "new/a_draft.py", "new/a.py"):
        project.write(name, LEAKY)
    for name in ("new/b.py", "reports/b.py"):
        project.write(name, TUNED)
    assert project.found() == ["new/a.py LL101", "reports/b.py LL301"]
    assert project.found(cwd="old") == []


def test_advice_is_off_until_selected(project: Project) -> None:
    assert "LL501" not in settings_for(project.root).selected
    project.write("leaklint.toml", 'extend-select = ["LL5"]')
    assert {"LL101", "LL501"} <= settings_for(project.root).selected


def test_time_columns(project: Project) -> None:
    text = CLEAN.replace("X, y = ", 'wines = wines.sort_values("cask")\nX, y = ')
    assert codes(project, "", text) == []
    assert codes(project, 'time-columns = ["cask"]', text) == ["LL201"]


def test_group_columns(project: Project) -> None:
    text = f'{LOAD}print(wines["cask"].nunique())\n{SCORE}'
    assert codes(project, "", text) == []
    assert codes(project, 'group-columns = ["cask"]', text) == ["LL202"]


def test_known_in_advance_columns(project: Project) -> None:
    text = f"""{LOAD}from sklearn.model_selection import TimeSeriesSplit
wines["soon"] = wines["tariff"].shift(-1)
print(cross_val_score(SVC(), wines[["soon"]], y, cv=TimeSeriesSplit()))
"""
    assert codes(project, "", text) == ["LL402"]
    assert codes(project, 'known-in-advance-columns = ["tariff"]', text) == []


def test_a_teams_own_steps(project: Project) -> None:
    function = f"{LOAD}from cellar.prep import tidy\nX = tidy(X)\n{SCORE}"
    assert codes(project, "", function) == []
    assert codes(project, 'learned-steps = ["cellar.prep.tidy"]', function) == ["LL101"]
    step = f"{LOAD}from cellar.prep import Tidy\nX = Tidy().fit_transform(X)\n{SCORE}"
    assert codes(project, "", step) == ["LL101"]
    assert codes(project, 'stateless-steps = ["cellar.prep.Tidy"]', step) == []


def test_a_teams_own_splitter(project: Project) -> None:
    text = "import cellar\n" + LEAKY.replace("= train_test_split(", "= cellar.deal(")
    assert codes(project, "", text) == []
    assert codes(project, 'splitters = ["cellar.deal"]', text) == ["LL101"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("selct = []", "unknown key `selct`; did you mean `select`?"),
        ("time_columns = []", "did you mean `time-columns`?"),
        ('select = ["fit-before-splat"]', "did you mean `fit-before-split`?"),
        ('per-file-ignores = {"a.py" = ["L301"]}', "did you mean `LL301`?"),
        ('fail-on = "warn"', "did you mean `warning`?"),
        ('ignore = "LL101"', 'must be a list of strings that are not empty, such as ["LL101"]'),
        ("group-columns = [3]", "`group-columns` must be a list of strings"),
        ('per-file-ignores = ["a.py"]', "must be a table"),
        ("baseline = true", "must be the path of a file"),
        ("exclude = ['old\\']", "is not a valid pattern"),
        ('splitters = ["cut()"]', "is not a dotted name"),
        ('learned-steps = ["a.b"]\nstateless-steps = ["a.b"]', "`a.b` is in both"),
        ("ignore = []\n[tool.leaklint]", "outside the [tool.leaklint] table"),
        ("select = [", "is not valid TOML"),
        ("select = []".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_mistakes_are_named(project: Project, content: str | bytes, complaint: str) -> None:
    project.write("leaklint.toml", content)
    with pytest.raises(ConfigError, match=r"leaklint\.toml: ") as raised:
        settings_for(project.root / "a.py")
    assert complaint in str(raised.value)


def test_a_file_from_windows_is_read(project: Project) -> None:
    assert codes(project, '\ufeff[tool.leaklint]\r\nignore = ["LL101"]\r\n', LEAKY) == []


def test_a_mistake_is_status_2(project: Project) -> None:
    project.write("sub/pyproject.toml", "[tool.leaklint]\nexlude = []\n")
    project.write("sub/a.py", "")
    run = project.check()
    assert (run.status, run.out) == (2, "")
    assert run.err == "error: sub/pyproject.toml: unknown key `exlude`; did you mean `exclude`?\n"


def test_a_pyproject_that_cannot_be_decoded_is_an_error(project):
    project.write("a.py", "")
    project.write("pyproject.toml", "[tool.leaklint]\nselect = []\n".encode("utf-16"))
    run = project.check()
    assert run.status == 2
    assert "pyproject.toml" in run.err
    assert "save it as UTF-8" in run.err
