"""Plays a notebook's front end against a real IPython kernel."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

from scratch import environment

PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Result:
    """`outputs` holds what was displayed, by media type; `printed` what went to either stream."""

    number: int
    outputs: list[dict[str, str]]
    printed: str
    error: str | None

    @property
    def text(self) -> str:
        return "\n".join(output["text/plain"] for output in self.outputs)

    @property
    def codes(self) -> list[str]:
        return re.findall(r"^\w+\[([A-Z]+\d+)\]", self.text, re.MULTILINE)


@dataclass(frozen=True)
class Kernel:
    client: BlockingKernelClient

    @classmethod
    @contextmanager
    def started(cls, folder: Path, env: dict[str, str] | None = None) -> Iterator[Kernel]:
        manager = KernelManager(ip="127.0.0.1")
        assert manager.kernel_spec
        manager.kernel_spec.argv[0] = sys.executable
        env = (env or environment()) | {"IPYTHONDIR": os.fspath(folder / "ipython")}
        manager.start_kernel(cwd=folder, env=env)
        client = manager.blocking_client()
        try:
            client.start_channels()
            client.wait_for_ready(PATIENCE_SECONDS)
            yield cls(client)
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)

    def reset(self, folder: Path) -> None:
        code = f"%unload_ext leaklint\nimport os; os.chdir({str(folder)!r}); get_ipython().reset()"
        assert self.run(code, history=False).error is None

    def run(
        self, code: str, cell: str | None = None, *, history: bool = True, **metadata: Any
    ) -> Result:
        """`cell` is the id that JupyterLab and VS Code send, and other front ends do not."""
        content = {"code": code, "silent": False, "store_history": history, "stop_on_error": False}
        metadata |= {"cellId": cell} if cell else {}
        request = self.client.session.msg("execute_request", content, metadata=metadata)
        self.client.shell_channel.send(request)
        outputs, printed = [], ""
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE_SECONDS)
            if message["parent_header"].get("msg_id") != request["msg_id"]:
                continue
            match message["msg_type"], message["content"]:
                case "display_data", {"data": data}:
                    outputs.append(data)
                case "stream", {"text": text}:
                    printed += text
                case "status", {"execution_state": "idle"}:
                    break
        # A kernel that was slow to start has also answered every request to see if it is ready.
        answers = iter(lambda: self.client.get_shell_msg(timeout=PATIENCE_SECONDS), None)
        reply = next(a for a in answers if a["msg_type"] == "execute_reply")["content"]
        return Result(reply["execution_count"], outputs, printed, reply.get("ename"))

    def run_all(self, *cells: str, ids: bool = True) -> list[list[str]]:
        """The codes shown under each cell. Cells are named `a`, `b`, `c` and so on."""
        results = [self.run(code, chr(97 + n) if ids else None) for n, code in enumerate(cells)]
        assert [result.error for result in results] == [None] * len(cells)
        return [result.codes for result in results]

    def listed(self) -> list[str]:
        return self.run("%leaklint").codes
