"""Which rewrites are analysed again before they are offered."""

import re

import pytest

from scratch import CHECKOUT, LEAKY, LOAD, SCORE, TUNED, renaming_plugin

DEPENDABLE = "\nimport dataclasses\nPLUGIN = dataclasses.replace(PLUGIN, dependable_rewrite=True)\n"


def test_json_tries_only_so_many_rewrites_but_fix_applies_them_all(project):
    project.write("many.py", LEAKY * 10)
    reported = project.report()["diagnostics"]
    assert [found["fix"]["applicable"] for found in reported] == [True] * 8 + [False] * 2
    assert "`--fix` will try it" in reported[-1]["fix"]["reason"]
    assert "10 fixable with --fix" in project.check().out
    assert project.check("--fix").status == 0


def test_the_default_report_offers_what_passes_its_trial_on_every_fixture(project):
    arguments = str(CHECKOUT / "fixtures"), "--no-cache"
    tried = [d["fix"] for d in project.report(*arguments)["diagnostics"] if d["fix"]]
    shown = re.findall(r"^fix:  (.*)", project.check(*arguments).out, re.MULTILINE)
    assert len(shown) > 50
    assert shown == [fix["title"] for fix in tried if fix["applicable"]]


def test_the_default_report_tries_a_nested_search(project):
    project.write("a.py", TUNED)
    assert "1 fixable with --fix" in project.check().out
    dated = TUNED.replace('"wines.csv"', '"wines.csv", parse_dates=["date"], index_col="date"')
    project.write(
        "a.py", dated.replace("X, y =", 'wines["last"] = wines["grade"].shift(1)\nX, y =')
    )
    run = project.check("--select", "LL301")
    assert "not applied by --fix: it would bring in a new LL201 finding" in run.out


@pytest.mark.parametrize(("replacement", "shown"), [("nowhere", "fix:"), ("(", "idea:")])
def test_a_dependable_rewrite_is_still_tried_before_it_leaves_the_report(
    project, replacement, shown
):
    project.install("team", renaming_plugin(replacement) + DEPENDABLE)
    project.write("a.py", "print(legacy)\n")
    assert f"\n{shown} " in project.check().out
    assert not project.report()["diagnostics"][0]["fix"]["applicable"]
    assert project.check("--diff").out == ""
    run = project.check("--fix")
    assert (run.status, project.read("a.py")) == (1, "print(legacy)\n")
    assert "not applied by --fix" in run.out


def test_a_long_chain_of_fills_is_one_rewrite(project):
    fills = "".join(f'X["c{n}"] = X["c{n}"].fillna(X["c{n}"].mean())\n' for n in range(60))
    project.write("a.py", LOAD + fills + SCORE)
    assert "60 fixable with --fix" in project.check().out
    assert project.check("--fix").status == 0


def test_a_report_rewrites_only_the_first_findings_of_a_file(project):
    project.write("a.py", LEAKY * 101)
    assert "101 findings (101 warnings), 100 fixable" in project.check().out


def test_fix_reaches_a_finding_behind_many_that_it_cannot_fix(project):
    stubborn = LEAKY.replace(
        "X = StandardScaler().fit_transform(X)", "X = Mystery().fit_transform(X)"
    )
    project.write("a.py", stubborn * 100 + LEAKY)
    assert "Fixed 1 finding in 1 file; 100 left" in project.check("--fix").out
