"""JupyterLab with jupyterlab-lsp in headless Chromium, with no set-up beyond installing them.

Set LEAKLINT_SCREENSHOT to a file's name to keep the picture that the manual shows.
"""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator

import nbformat
import pytest
from playwright.sync_api import Page, expect

from browsing import chromium
from scratch import Project

PATIENCE_SECONDS = 90
CELLS = [
    "%load_ext leaklint\n"
    "from sklearn.datasets import load_wine\n"
    "from sklearn.model_selection import train_test_split\n"
    "from sklearn.preprocessing import StandardScaler\n"
    "from sklearn.svm import SVC\n"
    "X, y = load_wine(return_X_y=True)",
    "scaler = StandardScaler()\nX = scaler.fit_transform(X)\nprint(X.shape)",
    "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)\n"
    "print(SVC().fit(X_train, y_train).score(X_test, y_test))",
]
OFFLINE = [
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=None",
]


@pytest.fixture
def lab(project: Project) -> Iterator[str]:
    """The address of the notebook, in a JupyterLab that shares nothing with the user's own."""
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    project.write("wine.ipynb", nbformat.writes(notebook))
    home, token = project.root.with_name("jupyter"), secrets.token_hex()
    settings = home / "lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = project.env | dict.fromkeys(folders, str(home)) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1", *OFFLINE]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    with subprocess.Popen(command, cwd=project.root, env=env) as server:
        try:
            # Written just after the file that gives the address.
            ready = home / f"jpserver-{server.pid}-open.html"
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not ready.exists():
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            address = json.loads((home / f"jpserver-{server.pid}.json").read_text())["url"]
            yield f"{address}doc/tree/wine.ipynb?token={token}"
        finally:
            server.terminate()


@pytest.fixture
def page(lab: str) -> Iterator[Page]:
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 900})
        page.goto(lab)
        yield page


def test_underlines_a_leak_and_warns_under_the_cell(page: Page) -> None:
    cells = page.locator(".jp-Notebook .jp-CodeCell")
    underlined = cells.nth(1).locator(".cm-lintRange")
    expect(underlined.first).to_be_visible()
    assert "".join(underlined.all_inner_texts()) == "scaler.fit_transform(X)"

    for index in range(len(CELLS)):
        cells.nth(index).locator(".cm-content").click()
        page.keyboard.press("Control+Enter")
        expect(cells.nth(index).locator(".jp-InputPrompt")).to_have_text(f"[{index + 1}]:")
    expect(cells.nth(2).locator(".leaklint")).to_contain_text("LL101")
    expect(cells.nth(2).locator(".leaklint")).to_contain_text("scaler.transform(X_test)")

    underlined.first.hover()
    expect(page.locator(".cm-tooltip-lint")).to_contain_text("`scaler`")
    if picture := os.environ.get("LEAKLINT_SCREENSHOT"):
        page.screenshot(path=picture)

    cells.nth(1).locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text("X = X / 100")
    expect(underlined).to_have_count(0)
    page.keyboard.press("Shift+Enter")
    expect(cells.nth(1).locator(".jp-InputPrompt")).to_have_text("[4]:")
    cells.nth(2).locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text("%leaklint ")
    page.keyboard.press("Control+Enter")
    expect(cells.nth(2).locator(".jp-OutputArea")).to_contain_text("leaklint: no findings")
