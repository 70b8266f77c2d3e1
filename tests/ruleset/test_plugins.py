"""Plugins: the example package, really installed, and plugins that go wrong."""

import re
import sys
from pathlib import Path

import pytest

from scratch import CHECKOUT, CLEAN, LEAKY, LOAD, Project, renaming_plugin

EXAMPLE = CHECKOUT / "examples/plugin"
ASSAY = """\
import labkit
import pandas as pd

wells = pd.read_csv("wells.csv")
X, y = wells.drop(columns="hit"), wells["hit"]
{prepare}
for seen, unseen in labkit.PlateFolds().split(X, y, wells["plate"]):
    model = labkit.AssayModel().fit(X.iloc[seen], y.iloc[seen])
    print(labkit.hit_rate(y.iloc[unseen], model.predict(X.iloc[unseen])))
"""


def test_the_example_adds_a_rule_and_a_library(project: Project, tmp_path: Path) -> None:
    project.write(
        "converted.py", ASSAY.format(prepare="X = labkit.UnitConverter().fit_transform(X)")
    )
    project.write(
        "copied.py", ASSAY.format(prepare="X, y = labkit.RareCaseCopier().fit_resample(X, y)")
    )
    project.write(
        "corrected.py", ASSAY.format(prepare="X = labkit.BatchCorrector().fit_transform(X)")
    )
    project.write("seeded.py", CLEAN.replace("split(X, y)", "split(X, y, random_state=1)"))
    project.write("unseeded.py", CLEAN)
    without = project.found()

    pip = (sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index")
    installed = project.call([*pip, "--target", tmp_path / "site", EXAMPLE])
    assert installed.status == 0, installed.err
    project.env["PYTHONPATH"] = str(tmp_path / "site")

    expected = ["copied.py LL103", "corrected.py LL101", "unseeded.py EX001"]
    assert project.found() == expected != without
    assert "the offset of each batch" in project.check("corrected.py").out
    assert project.found("--select", "EX") == ["unseeded.py EX001"]
    assert "cannot be reproduced" in project.run("rule", "unseeded-split").out
    project.write("unseeded.py", "# leaklint: ignore-file[EX001]\n" + CLEAN)
    assert project.found("unseeded.py") == []


def test_the_manual_shows_the_example_as_it_is() -> None:
    shipped = "".join(
        path.read_text() for path in (*EXAMPLE.glob("*/*.py"), *EXAMPLE.glob("*.toml"))
    )
    page = (CHECKOUT / "docs/plugins.md").read_text()
    blocks = re.findall(r"```(?:python|toml)\n(.*?)```", page, re.DOTALL)
    assert len(blocks) == 3
    assert [block for block in blocks if block not in shipped] == []


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("import not_installed", "ModuleNotFoundError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("PLUGIN = 'a rule'", "is not a Rule"),
        (renaming_plugin("").replace("TM001", "LL101"), "another rule is already called `LL101`"),
        (renaming_plugin("").replace("TM001", "one"), "is not capitals followed by digits"),
    ],
    ids=["import", "exit", "type", "clash", "code"],
)
def test_a_plugin_that_cannot_load_is_named(project: Project, code: str, complaint: str) -> None:
    project.install("broken", code)
    project.install("sound", renaming_plugin("None").replace("legacy-name", "old-name"))
    project.write("leaklint.toml", 'extend-select = ["BR001"]')
    project.write("a.py", LEAKY + "print(legacy)\n")
    run = project.check("--output-format", "json")
    assert run.status == 2
    assert [d["code"] for d in run.json["diagnostics"]] == ["LL101", "TM001"]
    assert "plugin `broken` from broken 1.0 could not be loaded" in run.err
    assert complaint in run.err


def test_a_rule_that_raises_is_named_on_every_run(project: Project) -> None:
    project.install("team", renaming_plugin("", more="def check(trace):\n    return 1 / 0"))
    project.write("a.py", LEAKY)
    run = project.check()
    assert (run.status, run.out[:14]) == (2, "warning[LL101]")
    assert "a.py: rule TM001 (legacy-name) of plugin `team` from team 1.0 failed: Zero" in run.err
    assert project.check() == run
    assert "Traceback" in project.check(LEAKLINT_TRACEBACK="1").err


def test_a_library_model_that_raises_is_named(project: Project) -> None:
    model = "from leaklint.api import Library, StepKind\nPLUGIN = Library(('{}',), {{'Step': {}}})"
    project.install("faulty", model.format("bad", "lambda call: 1 / 0"), "leaklint.libraries")
    project.install("sound", model.format("good", "StepKind()"), "leaklint.libraries")
    steps = "import bad, good\nbad.Step()\nX = good.Step().fit_transform(X)\n"
    project.write("a.py", LEAKY.replace(LOAD, LOAD + steps))
    report = project.report()
    assert [(d["code"], d["line"]) for d in report["diagnostics"]] == [("LL101", 11)]
    (error,) = report["errors"]
    assert "plugin `faulty` from faulty 1.0 failed: ZeroDivisionError" in error["message"]


def test_a_plugin_that_prints_does_not_spoil_the_report(project: Project) -> None:
    noisy = "print('loading')\ndef check(trace):\n    print('checking')\n    return []"
    project.install("noisy", renaming_plugin("", more=noisy))
    project.write("a.py", LEAKY)
    assert project.found() == ["a.py LL101"]
