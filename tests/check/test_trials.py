"""Which rewrites are analysed again before they are offered."""

import re

import pytest

from scratch import CHECKOUT, LEAKY, LOAD, SCORE, TUNED, renaming_plugin

DEPENDABLE = "\nimport dataclasses\nPLUGIN = dataclasses.replace(PLUGIN, dependable_rewrite=True)\n"


def test_fixes_that_lie_apart_share_a_trial_and_their_names(project):
    project.write("many.py", LEAKY * 30)
    assert all(found["fix"]["applicable"] for found in project.report()["diagnostics"])
    assert "Fixed 30 findings" in project.check("--fix").out
    assert project.read("many.py").count("scaler = StandardScaler()") == 30


def test_a_report_tries_only_so_many_fixes_that_overlap_but_fix_applies_them_all(project):
    scales = "".join(f"X{n} = StandardScaler().fit_transform(X)\n" for n in range(10))
    scores = "".join(SCORE.replace("(X,", f"(X{n},") for n in range(10))
    project.write("many.py", LOAD + scales + scores)
    reported = project.report()["diagnostics"]
    assert [found["fix"]["applicable"] for found in reported] == [True] * 8 + [False] * 2
    assert "`--fix` will try it" in reported[-1]["no_fix"]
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


@pytest.mark.parametrize("replacement", ["nowhere", "("])
def test_no_report_calls_a_rewrite_a_fix_that_fails_its_trial(project, replacement):
    project.install("team", renaming_plugin(replacement) + DEPENDABLE)
    project.write("a.py", "print(legacy)\n")
    assert "\nidea: " in project.check().out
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


def test_fix_reaches_a_finding_behind_many_that_it_cannot_fix(project):
    stubborn = LEAKY.replace(
        "X = StandardScaler().fit_transform(X)", "X = Mystery().fit_transform(X)"
    )
    project.write("a.py", stubborn * 12 + LEAKY)
    assert "Fixed 1 finding in 1 file; 12 left" in project.check("--fix").out
