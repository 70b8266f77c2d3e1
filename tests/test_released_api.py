"""A program that was written against an earlier release keeps working."""

import importlib
import inspect
import json

import pytest

from cases import FOLDER, traced
from leaklint import api, rewrite
from scratch import LEAKY

NAMES = [
    pytest.param(dotted, promised, id=f"{path.parent.name}-{dotted}")
    for path in sorted(FOLDER.glob("releases/*/api.json"))
    for dotted, promised in json.loads(path.read_bytes()).items()
]


@pytest.mark.parametrize(("dotted", "promised"), NAMES)
def test_a_name_keeps_its_members_and_parameters(dotted, promised):
    module, _, name = dotted.rpartition(".")
    found = getattr(importlib.import_module(module), name)
    fields = {f for kind in getattr(found, "__mro__", ()) for f in inspect.get_annotations(kind)}
    assert set(promised.get("members", ())) <= {*dir(found), *fields}
    if wanted := promised.get("parameters"):
        kinds = (inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL)
        made = found.__init__ if inspect.isclass(found) and not issubclass(found, tuple) else found
        listed = inspect.signature(made).parameters.values()
        names = [p.name for p in listed if p.kind not in kinds and p.name != "self"]
        assert names[: len(wanted)] == wanted


def test_facts_still_read_as_values_and_strings():
    trace = traced(LEAKY.replace("SVC()", "SVC(C=3)"))
    [learn], [train], [split] = map(trace.all, (api.Learn, api.Train, api.Split))
    assert (learn.kind, split.cut.kind) == ("step", "random")
    assert isinstance(learn.step, rewrite.Step)
    assert isinstance(train.model, api.Model)
    assert isinstance(train.params["C"], api.Const)
    assert (learn.step.kind, train.params["C"].value) == ("StandardScaler", 3)
    assert api.only(api.Learn, train.features.marks) == [learn]
    assert api.names(train.target.marks) == {"grade"}


def test_the_first_example_plugin_runs_unchanged(project):
    for path in (FOLDER / "releases/0.1.0/plugin").glob("*.py"):
        group, name = ("libraries", "LIBRARY") if path.stem == "labkit" else ("rules", "RULE")
        project.install(
            f"old_{path.stem}", f"{path.read_text()}PLUGIN = {name}\n", f"leaklint.{group}"
        )
    correct = "import labkit\nX = labkit.BatchCorrector().fit_transform(X)\n"
    project.write("a.py", LEAKY.replace("X = StandardScaler().fit_transform(X)\n", correct))
    assert project.found() == ["a.py LL101", "a.py EX001"]
