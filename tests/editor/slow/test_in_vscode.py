"""The packed extension, installed into a real VS Code and used as a person would use it.

Set LEAKLINT_VSCODE_SCREENSHOT to a file's name to keep the picture that the manual shows.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import expect
from vscode_driver import SIZE, Window, code_server, vscode

from browsing import chromium
from scratch import CHECKOUT, COMMAND, HELPER, LEAKY, LOAD, SCORE, Project, notebook

Launch = Callable[..., Window]

INSTALLED = Path(sys.executable).parent
SCALE = "scaler = StandardScaler()\nX = scaler.fit_transform(X)\nprint(X.shape)"
REWRITTEN = "X_test = scaler.transform(X_test)"


PYTHON_EXTENSION = Path(sys.prefix, "python-extension/share/code-server/extensions")
PYTHON_SETTINGS = {"python.languageServer": "None", "python.experiments.enabled": False}


@pytest.fixture
def launch(project: Project) -> Iterator[Launch]:
    """Opens the project in a VS Code of its own."""
    extensions = project.root.with_name("extensions")

    def start(
        *,
        path: Sequence[Path | str] = (INSTALLED,),
        settings: dict[str, Any] | None = None,
        python_extension: bool = False,
        trusted: bool = True,
    ) -> Window:
        if python_extension:
            if not PYTHON_EXTENSION.exists():
                pytest.skip("needs the Python extension, which micromamba installs")
            (found,) = PYTHON_EXTENSION.glob("ms-python.python-*")
            shutil.copytree(found, extensions / found.name)
        command, env = code_server(project.root.with_name("installer"), extensions)
        pack = CHECKOUT / "editors/vscode/leaklint.vsix"
        subprocess.run([*command, f"--install-extension={pack}"], env=env, check=True)
        browser = stack.enter_context(chromium())
        how = {"path": path, "settings": PYTHON_SETTINGS | (settings or {}), "trusted": trusted}
        return stack.enter_context(vscode(browser, project.root, extensions, **how))

    with ExitStack() as stack:
        yield start


def program(path: Path, command: Sequence[str] = COMMAND) -> Path:
    """Writes a program that runs `command`, and adds its arguments to a log beside itself."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\necho "$@" >> "$0.log"\nexec {shlex.join(command)} "$@"\n')
    path.chmod(0o755)
    return path


def calls(path: Path) -> list[str]:
    log = path.with_name(f"{path.name}.log")
    return log.read_text().splitlines() if log.exists() else []


def servers(path: Path) -> int:
    return sum(call.endswith("server") for call in calls(path))


def test_a_notebook(launch: Launch, project: Project) -> None:
    project.write("wine.ipynb", notebook(LOAD, SCALE, SCORE))
    window = launch()
    page = window.page
    window.open("wine.ipynb")
    expect(window.underlines).to_have_count(1)
    expect(window.status).to_have_text("leaklint: followed")

    window.run("View: Focus Problems")
    expect(window.problems.filter(has_text="LL101")).to_contain_text("`scaler` learns from all of")
    window.problems.get_by_text("the rows are split here").click()
    expect(page.locator(".statusbar")).to_contain_text("Cell 4 of 4")
    window.run("View: Toggle Panel Visibility")
    window.run("View: Toggle Primary Side Bar Visibility")

    window.status.click()
    expect(window.picture.locator(".ll-flagged")).to_contain_text("LL101")
    window.line("X = scaler.fit").get_by_text("fit_transform").hover()
    expect(page.locator(".monaco-hover:visible")).to_contain_text("Split first")
    if picture := os.environ.get("LEAKLINT_VSCODE_SCREENSHOT"):
        page.set_viewport_size({"width": 1280, "height": 420})
        window.quick_fixes("X = scaler.fit")
        page.screenshot(path=picture)
        page.keyboard.press("Escape")
        page.set_viewport_size(SIZE)

    window.quick_fix("X = scaler.fit", "Preview: Split first")
    expect(page.locator(".monaco-diff-editor")).to_contain_text(REWRITTEN)
    expect(page.locator(".tab.dirty")).to_have_count(0)
    page.locator(".editor-actions").get_by_text("Apply Rewrite").click()
    expect(page.locator(".notebookOverlay")).to_contain_text(REWRITTEN)
    expect(window.problem_count).to_have_attribute("aria-label", "No Problems")
    expect(window.picture.locator("body")).to_contain_text("cell 4:2 learn", use_inner_text=True)
    expect(window.picture.locator(".ll-flagged")).to_have_count(0)

    window.line("print(X.shape)").click()
    page.keyboard.press("ControlOrMeta+z")
    expect(window.underlines).to_have_count(1)
    expect(window.line(REWRITTEN)).to_have_count(0)

    # A preview is not applied once any cell has changed, even one that it leaves alone.
    window.quick_fix("X = scaler.fit", "Preview: Split first")
    expect(page.locator(".monaco-diff-editor")).to_contain_text(REWRITTEN)
    window.run("View: Open Previous Editor in Group")
    window.line("print(X.shape)").click()
    window.run("Notebook: Insert Code Cell Above")
    expect(page.locator(".statusbar")).to_contain_text("of 5")
    page.locator(".tab", has_text="Preview").click()
    page.locator(".editor-actions").get_by_text("Apply Rewrite").click()
    expect(window.messages).to_contain_text("The code has changed since this preview")

    window.quick_fix("X = scaler.fit", "Split first")
    expect(window.line(REWRITTEN)).to_be_visible()
    expect(window.problem_count).to_have_attribute("aria-label", "No Problems")
    window.save()
    assert project.found() == []


def test_a_project_of_two_files(launch: Launch, project: Project) -> None:
    split, score = SCORE.splitlines()
    refit = "scaler = StandardScaler()\nX_train = scaler.fit_transform(X_train)\n"
    refit += "X_test = scaler.fit_transform(X_test)\n"
    call = "from features import prepare\nX = prepare(X)\n"
    project.write("pyproject.toml", "")
    project.write("features.py", HELPER)
    project.write("train.py", f"{LOAD}{call}{split}\n{refit}{score}\n")
    window = launch()
    page = window.page
    window.open("features.py")
    expect(window.underlines).to_have_count(1)
    window.run("View: Focus Problems")
    window.problems.get_by_text("this program reaches it here").dblclick()
    expect(page.locator(".tab.active")).to_contain_text("train.py")
    expect(page.locator(".statusbar")).to_contain_text("Ln 9,")
    expect(window.underlines).to_have_count(2)

    # A preview that an edit has overtaken is not applied.
    window.quick_fix("X_test = scaler.fit", "Preview")
    expect(page.locator(".monaco-diff-editor")).to_contain_text(REWRITTEN)
    window.open("train.py")
    window.line("import pandas").click()
    page.keyboard.type("  # tables")
    page.locator(".tab", has_text="Preview").click()
    page.locator(".editor-actions").get_by_text("Apply Rewrite").click()
    expect(window.messages).to_contain_text("The code has changed since this preview")

    window.quick_fix("X_test = scaler.fit", "Use `transform`")
    expect(window.line(REWRITTEN)).to_be_visible()
    expect(window.underlines).to_have_count(1)
    window.save()

    window.open("features.py")
    window.quick_fix("return StandardScaler", "Ignore LL101")
    expect(window.underlines).to_have_count(0)
    window.save()
    expect(window.problem_count).to_have_attribute("aria-label", "No Problems")
    assert project.found() == []


def test_text_notebooks_and_what_was_not_followed(launch: Launch, project: Project) -> None:
    project.write("README.md", f"# A leak\n\n```python\n{LEAKY}```\n")
    project.write("report.qmd", f"# Wine\n\n```{{python}}\n{LEAKY}```\n")
    trainer = "from acme import Trainer\nTrainer().fit(X, y)\nTrainer().evaluate(X, y)\n"
    project.write("custom.py", LOAD + trainer)
    window = launch()
    window.open("README.md")
    window.open("custom.py")
    expect(window.status).to_have_text("leaklint: not followed")
    window.run("leaklint: Show the Picture of the Rows")
    expect(window.picture.locator("body")).to_contain_text("Not followed at line")
    window.open("report.qmd")
    expect(window.underlines).to_have_count(1)
    expect(window.problem_count).to_have_attribute("aria-label", "Warnings: 1")
    window.open("README.md")
    expect(window.status).to_be_hidden()


def test_the_order_in_which_leaklint_is_sought(launch: Launch, project: Project) -> None:
    tools = project.root.with_name("tools")
    namesake = program(tools / "other/leaklint", ["echo", "Scans for secrets."])
    project.write("train.py", LEAKY)
    project.write("empty.py", "")
    venv.create(tools / "bare")
    window = launch(
        path=[namesake.parent, tools / "bin"],
        settings={"python.defaultInterpreterPath": str(tools / "bare/bin/python")},
        python_extension=True,
    )
    window.open("train.py")
    expect(window.messages).to_contain_text("leaklint was not found")
    assert "pip install leaklint" not in window.messages.inner_text()
    window.page.reload()
    expect(window.status).to_have_text("leaklint: not running")
    window.open("empty.py")
    expect(window.messages).to_have_count(0)
    window.open("train.py")

    def is_used(path: Path, times: int = 1) -> None:
        window.until(lambda: servers(path) == times)
        expect(window.status).to_have_text("leaklint: followed")
        expect(window.problem_count).to_have_attribute("aria-label", "Warnings: 1")

    on_path = program(tools / "bin/leaklint")
    window.status.click()
    is_used(on_path)

    python = program(tools / "env/python", [sys.executable])
    project.write("leaklint.py", "raise SystemExit('the workspace was imported')\n")
    settings = {"python.defaultInterpreterPath": str(python)}
    project.write(".vscode/settings.json", json.dumps(settings))
    is_used(python)

    named = program(project.root / "bin/lint")
    project.write(".vscode/settings.json", json.dumps(settings | {"leaklint.path": "bin/lint"}))
    project.root.joinpath("leaklint.py").unlink()
    is_used(named)
    window.run("leaklint: Restart the Server")
    is_used(named, 2)

    project.write(".vscode/settings.json", json.dumps(settings | {"leaklint.path": "bin/gone"}))
    expect(window.messages).to_contain_text("bin/gone, which does not run leaklint")
    assert (servers(namesake), servers(on_path), servers(python)) == (0, 1, 1)


def test_an_untrusted_workspace_names_no_program(launch: Launch, project: Project) -> None:
    named = program(project.root / "bin/named")
    python = program(project.root / "bin/python", [sys.executable])
    relative = program(project.root / "bin/relative")
    on_path = program(project.root / "bin/leaklint")
    settings = {"leaklint.path": str(named), "python.defaultInterpreterPath": str(python)}
    project.write(".vscode/settings.json", json.dumps(settings))
    project.write("train.py", LEAKY)
    window = launch(
        path=["bin", on_path.parent, INSTALLED],
        settings={"leaklint.path": "bin/relative"},
        python_extension=True,
        trusted=False,
    )
    window.open("train.py")
    expect(window.underlines).to_have_count(1)
    assert [calls(each) for each in (named, relative, on_path)] == [[], [], []]
    # The Python extension itself asks each interpreter on PATH for its version.
    assert not any("-m leaklint" in call for call in calls(python))

    window.run("Workspaces: Manage Workspace Trust")
    window.page.locator(".workspace-trust-buttons").get_by_text("Trust", exact=True).click()
    window.until(lambda: servers(named) > 0)
