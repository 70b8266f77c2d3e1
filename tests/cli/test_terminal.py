"""Colour, progress, odd consoles, and users' text that must stay text."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

from scratch import COMMAND, LEAKY, LOAD, SCALE, SCORE, Project, renaming_plugin

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

ESCAPES = "\x1b[2J\x9b31m\x07\u202e"


def on_terminal(project: Project, *arguments: str, **env: str) -> str:
    screen, tty = os.openpty()
    with subprocess.Popen(
        [*COMMAND, *arguments], cwd=project.root, env=project.env | env, stdout=tty, stderr=tty
    ):
        os.close(tty)
        shown = b""
        # Linux reports the end as an error.
        with suppress(OSError):
            while chunk := os.read(screen, 65536):
                shown += chunk
    os.close(screen)
    return shown.decode()


def test_colour_is_for_terminals_that_want_it(project: Project) -> None:
    project.write("a.py", LEAKY)
    assert "\x1b[33m" in on_terminal(project, "check")
    assert "\x1b" not in on_terminal(project, "check", NO_COLOR="1")
    assert "\x1b" not in on_terminal(project, "check", TERM="dumb")
    assert "\x1b" not in on_terminal(project, "check", "--output-format", "json")
    assert "\x1b" not in project.check().out
    assert "\x1b[33m" in project.check("--color", "always").out


def test_a_long_run_shows_progress_on_a_terminal_only(project: Project) -> None:
    slow = "import time\ndef check(trace):\n    time.sleep(0.3)\n    return []"
    project.install("slow", renaming_plugin("", more=slow))
    for name in "abc":
        project.write(f"{name}.py", "")
    before, _, after = on_terminal(project, "check", "--no-cache").rpartition("\rChecked")
    assert "/3 files" in before
    assert before.rpartition("\r")[2].isspace()
    assert after.startswith(" 3 files")
    assert project.check("--no-cache").err == ""


@pytest.mark.parametrize(
    "options",
    [
        ["check"],
        ["check", "--diff"],
        *(["check", "--output-format", name] for name in ("concise", "json", "github", "sarif")),
        ["check", f"--{ESCAPES}"],
        ["trace", f"a{ESCAPES}.py"],
    ],
)
def test_users_text_sends_no_control_codes(project: Project, options: list[str]) -> None:
    project.install("team", renaming_plugin("None"))
    leak = f"X = StandardScaler().fit_transform(X.drop(columns='{ESCAPES}'))  # {ESCAPES}\n"
    project.write(f"a{ESCAPES}.py", f"{LOAD}{leak}{SCORE}print(legacy)  # {ESCAPES}\n")
    project.write(f"b{ESCAPES}.ipynb", "{")
    run = project.run(*options)
    assert "2J" in run.out + run.err
    assert not set(run.out + run.err) & set("\x1b\x9b\x07\u202e")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_console_that_is_not_utf8(project: Project, encoding: str) -> None:
    project.write("données 表.py", LOAD + SCALE.replace("\n", "  # 標準化\n") + SCORE)
    run = project.check(PYTHONIOENCODING=encoding)
    assert (run.status, run.err) == (1, "")
    assert r"\u8868.py:8:5" in run.out
    assert project.found(PYTHONIOENCODING=encoding) == ["données 表.py LL101"]
    annotation = project.check("--output-format", "github", PYTHONIOENCODING=encoding).out
    assert "file=données 表.py," in annotation


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8(project: Project) -> None:
    project.write(os.fsdecode(b"caf\xe9.py"), LEAKY)
    for name in ("full", "json", "sarif", "github", "lsp"):
        run = project.check("--output-format", name)
        assert (run.status, "caf" in run.out) == (1, True), run.err
    assert project.check("--write-baseline", "b.json").status == 0
    assert project.found("--baseline", "b.json") == []
