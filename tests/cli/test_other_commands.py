"""`leaklint rule`, `leaklint trace` and the Python API."""

import json
import re
import sys
from importlib.metadata import version

import pytest

import leaklint
from leaklint.config import ConfigError
from leaklint.source import SourceError
from scratch import CLEAN, LEAKY, LEAKY_NOTEBOOK, Project


def test_version(project: Project) -> None:
    assert project.run("--version").out == f"leaklint {version('leaklint-ml')}\n"


def test_no_command_shows_the_usage(project: Project) -> None:
    run = project.run()
    assert run.status == 2
    assert all(name in run.err for name in ("check", "rule", "trace", "server"))


def test_rule_lists_every_rule(project: Project) -> None:
    rows = [line.split()[:4] for line in project.run("rule").out.splitlines()]
    assert ["LL101", "fit-before-split", "warning", "on"] in rows
    assert ["LL002", "unused-suppression", "warning", "off"] in rows
    assert rows == sorted(rows)


def test_rule_shows_a_page_by_code_or_name(project: Project) -> None:
    page = project.run("rule", "LL101").out
    assert page.startswith("# LL101 fit-before-split\n")
    assert "```python" in page
    assert project.run("rule", "fit-before-split").out == page


def test_rule_suggests_the_closest_name(project: Project) -> None:
    run = project.run("rule", "fit-before")
    assert run.status == 2
    assert "did you mean `fit-before-split`?" in run.err


def test_trace_places_what_it_understood(project: Project) -> None:
    project.write("a.ipynb", LEAKY_NOTEBOOK)
    run = project.run("trace", "--facts", "a.ipynb")
    assert run.status == 0
    assert any("cell 4:1:36" in line and "split" in line for line in run.out.splitlines())


def test_trace_names_a_file_that_it_cannot_read(project: Project) -> None:
    run = project.run("trace", "gone.py")
    assert (run.status, run.err) == (2, "error: gone.py: does not exist\n")


def test_check_source() -> None:
    (found,) = leaklint.check_source(LEAKY)
    assert isinstance(found, leaklint.Diagnostic)
    assert (found.path, found.code, found.cell, found.line) == ("x.py", "LL101", None, 8)
    assert leaklint.check_source(CLEAN) == []
    assert [d.cell for d in leaklint.check_source(LEAKY_NOTEBOOK, filename="x.ipynb")] == [3]


def test_check_file_reads_the_configuration_each_time(project: Project) -> None:
    path = project.write("a.py", LEAKY)
    assert [d.code for d in leaklint.check_file(path)] == ["LL101"]
    project.write("leaklint.toml", 'ignore = ["LL1"]')
    assert leaklint.check_file(path) == []
    project.write("leaklint.toml", "ignore = 1")
    with pytest.raises(ConfigError, match="`ignore` must be a list"):
        leaklint.check_file(path)


def test_check_file_raises_for_a_file_that_it_cannot_read(project: Project) -> None:
    with pytest.raises(SourceError):
        leaklint.check_file(project.write("a.ipynb", '{"cells": ['))


def test_importing_the_package_loads_almost_nothing(project: Project) -> None:
    code = "import sys, leaklint; print(*sorted(m for m in sys.modules if 'leaklint' in m))"
    assert project.call([sys.executable, "-c", code]).out == "leaklint\n"


def test_users_modules_are_not_run_in_place_of_libraries(project: Project) -> None:
    for name in ("tokenize", "typing", "click", "json"):
        project.write(f"{name}.py", "raise SystemExit('run')\n")
    project.write("a.py", "import tokenize\n" + LEAKY)
    assert project.found() == ["a.py LL101"]


def test_the_server_answers_a_malformed_request_with_an_error(project):
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"id": 2, "method": "textDocument/hover", "params": {"position": "here"}},
        {"id": 3, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = (json.dumps({"jsonrpc": "2.0", **message}) for message in messages)
    run = project.run(
        "server", stdin="".join(f"Content-Length: {len(b)}\r\n\r\n{b}" for b in bodies)
    )
    sent = map(json.loads, re.split(r"Content-Length:.*?\r\n\r\n", run.out, flags=re.DOTALL)[1:])
    answers = {answer["id"]: answer for answer in sent if "id" in answer}
    assert answers[2]["error"]["code"] == -32602
    assert "error" not in answers[3]
