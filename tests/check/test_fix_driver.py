"""`--fix` and `--diff`, driven by a plugin's rewrite so that it can be made to misbehave."""

import pytest

from scratch import LOAD, SCORE, Project, notebook, renaming_plugin

OLD = "legacy_name = 1\nprint(legacy)\nprint(2, legacy, legacy)\n"
NEW = "legacy_name = 1\nprint(None)\nprint(2, None, None)\n"


@pytest.fixture
def project(project: Project) -> Project:
    project.install("team", renaming_plugin("None"))
    return project


def test_the_report_shows_the_rewrite(project: Project) -> None:
    project.write("a.py", "print(legacy)\n")
    out = project.check().out
    assert "fix:  Replace `legacy`\n      @@ line 1 @@\n" in out
    assert "      -print(legacy)\n      +print(None)\n" in out
    assert "1 fixable with --fix" in out
    edit = {"cell": None, "line": 1, "column": 7, "end_line": 1, "end_column": 13, "text": "None"}
    fix = {"title": "Replace `legacy`", "applicable": True, "reason": None, "edits": [edit]}
    assert project.report()["diagnostics"][0]["fix"] == fix


def test_fix_repeats_until_nothing_changes(project: Project) -> None:
    script = project.write("a.py", OLD)
    project.write("b.ipynb", notebook("x = 1", OLD, "legacy"))
    run = project.check("--fix")
    assert run.status == 0
    assert project.read("a.py") == NEW
    assert project.read("b.ipynb") == notebook("x = 1", NEW, "None")
    assert "Fixed 7 findings in 2 files; 0 left." in run.out
    assert "  b.ipynb:cell 4:1:1: TM001 Replace `legacy`" in run.out
    assert "Scores will change" in run.out
    assert "cells again" in run.out
    written = script.stat()
    assert "Fixed" not in project.check("--fix").out
    assert (script.stat().st_ino, script.stat().st_mtime_ns) == (
        written.st_ino,
        written.st_mtime_ns,
    )


@pytest.mark.parametrize("text", [OLD, OLD.replace("\n", "\r\n"), OLD.rstrip()])
def test_the_diff_is_a_patch_for_what_fix_would_do(project: Project, text: str) -> None:
    project.write("my script.py", text)
    run = project.check("--diff")
    assert (run.status, project.read("my script.py")) == (1, text)
    assert "--fix would fix 3 findings in 1 file" in run.err
    assert project.call(["git", "apply", "-p0"], stdin=run.out).status == 0
    assert project.read("my script.py") == text.replace("legacy)", "None)").replace(
        "legacy,", "None,"
    )


def test_the_diff_of_a_notebook_goes_by_cell(project: Project) -> None:
    project.write("b.ipynb", notebook("x = 1", "legacy"))
    expected = "--- b.ipynb:cell 3\n+++ b.ipynb:cell 3\n@@ -1 +1 @@\n-legacy\n+None\n"
    assert project.check("--diff", "--fix").out == expected
    assert "legacy" in project.read("b.ipynb")


def test_fix_filters_standard_input(project: Project) -> None:
    project.write("a.py", "legacy\n")
    run = project.check("--fix", "-", "--stdin-filename", "a.py", stdin=OLD)
    assert (run.status, run.out, project.read("a.py")) == (0, NEW, "legacy\n")
    assert "Fixed 3 findings" in run.err
    assert project.check("--fix", "-", stdin=NEW).out == NEW


@pytest.mark.parametrize(
    ("replacement", "reason"),
    [
        ("(", "the rewritten code would not parse"),
        ("nowhere", "it would leave `nowhere` undefined"),
        ("(legacy)", "the finding would remain after it"),
        ("abs(legacy)", "the finding would remain after it"),
        ("StandardScaler().fit_transform(X)", "it would bring in a new LL101 finding"),
    ],
)
def test_a_rewrite_that_fails_its_trial_is_not_applied(
    project: Project, replacement: str, reason: str
) -> None:
    project.install("team", renaming_plugin(replacement))
    text = f"{LOAD}X = legacy\n{SCORE}"
    project.write("a.py", text)
    run = project.check("--fix", "--select", "TM")
    assert (run.status, project.read("a.py")) == (1, text)
    assert f"not applied by --fix: {reason}\n" in run.out


def test_findings_that_share_a_rewrite_are_fixed_together(project: Project) -> None:
    shared = """
        def rewrite(trace, finding):
            return Fix("Remove both", True, None, (Edit(None, 1, 1, 3, 1, ""),))
    """
    project.install("team", renaming_plugin("", more=shared))
    project.write("a.py", "legacy\nprint(legacy)\nx = 1\n")
    assert "Fixed 2 findings in 1 file" in project.check("--fix").out
    assert project.read("a.py") == "x = 1\n"


@pytest.mark.parametrize("body", ["raise KeyError(3)", "Edit(None, 99, 1, 99, 1, '')"])
def test_a_broken_rewrite_is_named_and_the_finding_stays(project: Project, body: str) -> None:
    body = body if "raise" in body else f"return Fix('Far', True, None, ({body},))"
    project.install("team", renaming_plugin("", more=f"def rewrite(trace, finding):\n    {body}"))
    project.write("a.py", "legacy\n")
    report = project.report()
    assert [(d["code"], d["fix"]) for d in report["diagnostics"]] == [("TM001", None)]
    assert "rewrite for TM001 (legacy-name) of plugin `team`" in report["errors"][0]["message"]
    assert project.check("--output-format", "concise").status == 1


def test_what_is_suppressed_or_accepted_is_left_alone(project: Project) -> None:
    kept = "print(1, legacy)\nprint(2, legacy)  # leaklint: ignore[TM001]\n"
    project.write("a.py", kept)
    project.check("--write-baseline", "old.json")
    project.write("a.py", "print(0, legacy)\n" + kept)
    assert project.check("--fix", "--baseline", "old.json").status == 0
    assert project.read("a.py") == "print(0, None)\n" + kept


def test_a_read_only_file_is_an_error_and_the_others_are_fixed(project: Project) -> None:
    project.write("a.py", OLD).chmod(0o444)
    project.write("b.py", OLD)
    run = project.check("--fix")
    assert (run.status, project.read("a.py"), project.read("b.py")) == (2, OLD, NEW)
    assert "a.py: is read-only" in run.err
    assert "Fixed 3 findings in 1 file; 3 left." in run.out


def test_a_file_that_is_saved_during_the_run_is_not_overwritten(project: Project) -> None:
    autosave = """
        plain = rewrite
        def rewrite(trace, finding):
            with open("a.py", "w") as file:
                file.write("saved = True")
            return plain(trace, finding)
    """
    project.install("team", renaming_plugin("None", more=autosave))
    project.write("a.py", OLD)
    run = project.check("--fix")
    assert (run.status, project.read("a.py")) == (2, "saved = True")
    assert "has changed since it was read" in run.err


def test_rewrites_that_undo_each_other_end_and_write_nothing(project: Project) -> None:
    there = renaming_plugin("modern")
    back = renaming_plugin("OLD").replace("legacy", "modern").replace("OLD", "legacy")
    for name, code in {"team": there, "rival": back.replace("TM001", "TM002")}.items():
        project.install(name, code.replace("check, rewrite)", "check, rewrite, default=False)"))
    text = "from team import legacy, modern\nprint(legacy)\n"
    project.write("a.py", text)
    run = project.check("--fix", "--select", "TM")
    assert (run.status, project.read("a.py")) == (2, text)
    assert "never settle" in run.err
