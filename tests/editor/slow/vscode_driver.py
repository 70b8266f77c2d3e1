"""A real VS Code (code-server) in Chromium, which shares nothing with the user's own."""

from __future__ import annotations

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, FrameLocator, Locator, Page, ViewportSize, expect

from scratch import environment

PATIENCE_SECONDS = 240
SIZE: ViewportSize = {"width": 1280, "height": 720}
QUIET = {
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Light Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
    "git.enabled": False,
    "telemetry.telemetryLevel": "off",
    "security.workspace.trust.startupPrompt": "never",
}


def code_server(home: Path, extensions: Path) -> tuple[list[str], dict[str, str]]:
    program = shutil.which("code-server")
    assert program, "`make test-editors` installs code-server"
    folders = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
    env = environment() | dict.fromkeys(folders, str(home)) | {"EXTENSIONS_GALLERY": "{}"}
    # In VS Code's own terminal, this would send the command to the running editor.
    env.pop("VSCODE_IPC_HOOK_CLI", None)
    return [program, f"--user-data-dir={home}", f"--extensions-dir={extensions}"], env


@contextmanager
def vscode(
    browser: Browser,
    folder: Path,
    extensions: Path,
    *,
    path: Sequence[Path | str],
    settings: dict[str, Any],
    trusted: bool,
) -> Iterator[Window]:
    """`path` stands for each entry of PATH that has a leaklint."""
    home, password = folder.with_name("vscode"), secrets.token_hex()
    (home / "User").mkdir(parents=True)
    (home / "User/settings.json").write_text(json.dumps(QUIET | settings))
    command, env = code_server(home, extensions)
    command += ["--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"]
    command += ["--disable-workspace-trust"] * trusted
    others = [entry for entry in os.get_exec_path() if not shutil.which("leaklint", path=entry)]
    env |= {"PASSWORD": password, "PATH": os.pathsep.join([*map(str, path), *others])}
    # VS Code takes its PATH from a login shell, unless it was started from a terminal.
    env["VSCODE_CLI"] = "1"
    log = home / "log"
    with log.open("w") as out:
        server = subprocess.Popen(command, cwd=folder, env=env, stdout=out, start_new_session=True)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (address := re.search(r"http://127\.0\.0\.1:\d+", log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        expect.set_options(timeout=PATIENCE_SECONDS * 1000)
        with browser.new_context(viewport=SIZE) as context:
            context.set_default_timeout(PATIENCE_SECONDS * 1000)
            context.request.post(f"{address[0]}/login", form={"password": password})
            page = context.new_page()
            page.goto(f"{address[0]}/?folder={folder}")
            # Until then, a notebook would open as JSON.
            page.wait_for_function(
                "() => performance.getEntriesByName('code/didLoadExtensions')[0]"
            )
            try:
                yield Window(page)
            finally:
                page.screenshot(path=folder.with_name("last.png"))
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


@dataclass(frozen=True)
class Window:
    page: Page

    @property
    def status(self) -> Locator:
        return self.page.locator(".statusbar-item[id='leaklint.leaklint.status']")

    @property
    def messages(self) -> Locator:
        """leaklint's own notifications."""
        shown = self.page.locator(".notification-list-item-message")
        return shown.filter(has_text="leaklint")

    @property
    def problems(self) -> Locator:
        """The rows of the Problems view: files, findings and related places."""
        return self.page.locator(".markers-panel .monaco-list-row")

    @property
    def problem_count(self) -> Locator:
        return self.page.locator(".statusbar-item[id='status.problems']")

    @property
    def underlines(self) -> Locator:
        return self.page.locator(".squiggly-warning:visible, .squiggly-error:visible")

    @property
    def picture(self) -> FrameLocator:
        return self.page.frame_locator("iframe.webview:visible").last.frame_locator("#active-frame")

    def line(self, text: str) -> Locator:
        return self.page.locator(".view-line:visible", has_text=text)

    def open(self, name: str) -> None:
        self.page.locator(".explorer-folders-view").get_by_text(name, exact=True).dblclick()
        expect(self.page.locator(".tab.active", has_text=name)).to_be_visible()

    def run(self, command: str) -> None:
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(f">{command}")
        self.page.locator(".quick-input-list .label-name").get_by_text(command).first.click()

    def save(self) -> None:
        self.page.keyboard.press("ControlOrMeta+s")
        expect(self.page.locator(".tab.dirty")).to_have_count(0)

    def quick_fixes(self, line: str) -> None:
        """Opens the menu. VS Code drops the request if a finding arrives meanwhile."""

        def opened() -> bool:
            if not menu.is_visible():
                self.page.keyboard.press("ControlOrMeta+.")
                with suppress(AssertionError):
                    expect(menu).to_be_visible(timeout=15_000)
            return menu.is_visible()

        menu = self.page.locator(".action-widget").first
        self.line(line).click()
        self.page.keyboard.press("Home")
        self.until(opened)

    def quick_fix(self, line: str, title: str) -> None:
        self.quick_fixes(line)
        wanted = re.compile(f"^{re.escape(title)}")
        entry = self.page.locator(".action-widget .monaco-list-row .title", has_text=wanted)
        # The menu ignores the mouse until that has moved.
        entry.hover(force=True)
        entry.click()

    def until(self, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(200)
