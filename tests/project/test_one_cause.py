"""One finding for each cause, and the programs that depend on a changed file."""

import json

import pytest

from scratch import (
    CALLER,
    CLEAN,
    HARMLESS_HELPER,
    HELPER,
    LEAKY,
    LEAKY_PREPARE,
    LOAD,
    PREPARE,
    SCORE,
    notebook,
)

IGNORE = "  # leaklint: ignore[LL101]\n"
SILENT_CALLER = CALLER.replace("prepare(X)\n", "prepare(X)" + IGNORE)


@pytest.fixture
def project(project):
    project.write("pyproject.toml", "")
    project.write("features.py", HELPER)
    project.write("a.py", CALLER)
    project.write("b.ipynb", notebook(CALLER))
    return project


def places(project, *arguments):
    return [(d["path"], d["line"]) for d in project.report(*arguments)["diagnostics"]]


def callers(diagnostic):
    return [at["path"] for at in diagnostic["related"] if "reaches" in at["message"]]


def test_a_helpers_leak_is_reported_once_in_the_helper(project):
    for _ in ("cold", "cached"):
        (found,) = project.report()["diagnostics"]
        assert (found["path"], found["line"]) == ("features.py", 5)
        assert callers(found) == ["a.py", "b.ipynb"]
    assert places(project, "a.py") == [("a.py", 9)]


@pytest.mark.parametrize("form", ["full", "concise", "sarif", "github", "gitlab", "lsp"])
def test_every_format_shows_it_there(project, form):
    run = project.check("--output-format", form)
    assert run.status == 1
    assert "features.py" in run.out
    assert "1 finding" in run.out + run.err


def test_two_causes_behind_one_call(project):
    second = "    table = StandardScaler().fit_transform(table + 1)\n    return"
    project.write("features.py", HELPER.replace("    return", second))
    assert places(project) == [("features.py", 5), ("features.py", 6)]
    assert places(project, "a.py") == [("a.py", 9)]


def test_a_comment_at_the_cause_silences_every_caller_and_is_in_use(project):
    project.write("features.py", HELPER.removesuffix("\n") + IGNORE)
    for given in (".", "a.py", "features.py"):
        assert project.found("--extend-select", "LL002", given) == []
    project.write("features.py", HARMLESS_HELPER.removesuffix("\n") + IGNORE)
    assert project.found("--extend-select", "LL002") == ["features.py LL002"]


def test_a_comment_at_a_call_silences_that_caller(project):
    project.write("a.py", SILENT_CALLER)
    (found,) = project.report("--extend-select", "LL002")["diagnostics"]
    assert callers(found) == ["b.ipynb"]
    project.write("b.ipynb", notebook(SILENT_CALLER))
    assert project.found("--extend-select", "LL002") == []


def test_per_file_ignores_count_at_the_cause(project):
    assert project.found("a.py") == ["a.py LL101"]
    project.write("leaklint.toml", 'per-file-ignores = {"features.py" = ["LL101"]}')
    assert project.found() == project.found("a.py") == []


@pytest.mark.parametrize("written_for", [(".",), ("a.py", "b.ipynb")])
def test_a_baseline_entry_counts_at_either_place(project, written_for):
    project.check("--write-baseline", "b.json", *written_for)
    files = list(json.loads(project.read("b.json"))["files"])
    assert files == (["features.py"] if written_for == (".",) else ["a.py", "b.ipynb"])
    for given in (".", "a.py"):
        run = project.check("--baseline", "b.json", given)
        assert run.status == 0
        assert "1 hidden by the baseline" in run.out


def test_dependents_through_imports(project):
    project.write("steps.py", "from features import prepare\n")
    project.write("c.py", CALLER.replace("from features", "from steps"))
    project.write("unrelated.py", LEAKY + "# import features\n")
    assert project.found("features.py") == []
    (found,) = project.report("--with-dependents", "features.py")["diagnostics"]
    assert (found["path"], callers(found)) == ("features.py", ["a.py", "b.ipynb", "c.py"])
    excluded = project.report("--with-dependents", "features.py", "--exclude", "*.ipynb")
    assert callers(excluded["diagnostics"][0]) == ["a.py", "c.py"]


def test_dependents_through_settings(project):
    project.write("options.yaml", "scale: true\n")
    project.write("poetry.lock", "[[package]]\nname = 'x'\n")
    load = 'import yaml\nif yaml.safe_load(open("options.yaml"))["scale"]:\n'
    project.write("c.py", f"{LOAD}{load}    X = StandardScaler().fit_transform(X)\n{SCORE}")
    assert project.found("--with-dependents", "options.yaml", "poetry.lock") == ["c.py LL101"]
    project.write("options.yaml", "scale: false\n")
    assert project.found("--with-dependents", "options.yaml") == []


def test_dependents_through_what_a_script_writes_with_a_helper(project):
    project.write("features.py", HARMLESS_HELPER)
    project.write("prepare.py", PREPARE.replace("wines.to", "from enc import add\nadd(wines).to"))
    encode = 't["typical"] = t.groupby("estate")["grade"].transform("mean")'
    project.write("enc.py", f"def add(t):\n    {encode}\n    return t\n")
    assert places(project, "--with-dependents", "enc.py") == [("enc.py", 2)]


def test_a_comment_at_the_read_silences_the_writers_finding(project):
    (project.root / "b.ipynb").unlink()
    project.write("prepare.py", LEAKY_PREPARE)
    project.write("a.py", CLEAN)
    assert places(project) == [("prepare.py", 4)]
    assert places(project, "a.py") == [("a.py", 6)]
    project.write("a.py", CLEAN.replace('csv")', 'csv")  # leaklint: ignore[LL102]'))
    assert places(project) == []


def test_a_reader_becomes_a_dependent_only_when_its_file_is_written(project):
    elsewhere = LEAKY_PREPARE.replace("wines.csv", "beers.csv") + "# not wines.csv\n"
    project.write("prepare.py", elsewhere)
    assert places(project) == [("features.py", 5)]
    project.write("prepare.py", elsewhere + "x = 1\n")
    assert places(project, "--with-dependents", "prepare.py") == []
    project.write("prepare.py", LEAKY_PREPARE)
    assert ("prepare.py", 4) in places(project, "--with-dependents", "prepare.py")
