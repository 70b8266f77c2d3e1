"""Times the language server on a 100-cell notebook: its first diagnostics, and those after an edit.

    python benchmarks/editor.py [--rounds N]

Each time runs from sending the message to reading the last cell's diagnostics, with no debounce.
The exit status is 1 if an edit takes more than a third of the time of opening the notebook.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

CELLS = 100
EDITS = 10
TARGET = 1 / 3

IMPORTS = """\
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import classification_report
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler
%matplotlib inline"""
STUDY = [
    'orders = pd.read_csv("orders_{n}.csv")\nprint(orders.shape)\norders.head()',
    'orders = orders.dropna(subset=["price"]).drop_duplicates()\n'
    'orders["basket"] = orders["price"] * orders["quantity"]\n'
    'orders["log_basket"] = np.log1p(orders["basket"])',
    "figure, axes = plt.subplots(1, 3, figsize=(12, 4))\n"
    'for axis, column in zip(axes, ["price", "quantity", "basket"]):\n'
    "    axis.hist(orders[column], bins=30, alpha=0.7)\n"
    '    axis.set_title(f"Spread of {{column}}")\n'
    "plt.show()",
    'orders.groupby("region")["basket"].agg(["mean", "median", "count"]).sort_values("mean")',
    "def features_{n}(table):\n"
    '    table = table.drop(columns=["returned", "region"])\n'
    '    table["bulk"] = (table["quantity"] > 10).astype(int)\n'
    "    return table\n\n"
    'X, y = features_{n}(orders), orders["returned"]',
    "scaler = StandardScaler()\nX = scaler.fit_transform(X)",
    "X_train, X_test, y_train, y_test = train_test_split(\n"
    "    X, y, test_size=0.25, stratify=y, random_state={n}\n)",
    "%%time\nforest = RandomForestClassifier(n_estimators=200, max_depth=8)\n"
    "forest.fit(X_train, y_train)",
    "predicted = forest.predict(X_test)\nprint(classification_report(y_test, predicted))",
]
SOURCES = [IMPORTS, *(cell.format(n=n) for n in range(CELLS // len(STUDY)) for cell in STUDY)]
EDITED = 1 + 5 * len(STUDY) + 5
"""A cell half way down that holds a leak. Edits take the leak out and put it back, in turn."""


class Client:
    """As little as will do, so that the time is the server's."""

    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin and server.stdout
        self.to_server, self.from_server = server.stdin, server.stdout

    def send(self, method: str, params: object, **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.to_server.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.to_server.flush()

    def receive(self) -> Any:
        length = int(self.from_server.readline().split(b":")[1])
        while self.from_server.readline().strip():
            continue
        return json.loads(self.from_server.read(length))

    def timed(self, method: str, params: object) -> tuple[float, int]:
        """The seconds until every cell has its diagnostics, and how many those are."""
        start = time.perf_counter()
        self.send(method, params)
        found = sum(len(self.receive()["params"]["diagnostics"]) for _ in SOURCES)
        return time.perf_counter() - start, found

    def open(self, uri: str) -> tuple[float, int]:
        items = [
            {"uri": f"{uri}#{index}", "languageId": "python", "version": 0, "text": source}
            for index, source in enumerate(SOURCES)
        ]
        cells = [{"kind": 2, "document": item["uri"]} for item in items]
        notebook = {"uri": uri, "notebookType": "jupyter-notebook", "version": 0, "cells": cells}
        params = {"notebookDocument": notebook, "cellTextDocuments": items}
        return self.timed("notebookDocument/didOpen", params)

    def edit(self, uri: str, version: int, text: str) -> tuple[float, int]:
        cell = {"uri": f"{uri}#{EDITED}", "version": version}
        change = {"cells": {"textContent": [{"document": cell, "changes": [{"text": text}]}]}}
        params = {"notebookDocument": {"uri": uri, "version": version}, "change": change}
        return self.timed("notebookDocument/didChange", params)


def measure(folder: Path) -> tuple[float, float, float]:
    """With a new server: opening a notebook, opening a second one, and a typical edit."""
    command = [sys.executable, "-m", "leaklint", "server"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe) as server:
        client = Client(server)
        options = {"capabilities": {}, "initializationOptions": {"debounce": 0}}
        client.send("initialize", options, id=1)
        client.receive()
        first, second = ((folder / name).as_uri() for name in ("first.ipynb", "second.ipynb"))
        cold, leaks = client.open(first)
        warm, _ = client.open(second)
        edits = []
        for version in range(1, EDITS + 1):
            mended = version % 2
            seconds, found = client.edit(
                first, version, "X = X / 10" if mended else SOURCES[EDITED]
            )
            if found != leaks - mended:
                sys.exit(f"expected {leaks - mended} findings after an edit, and got {found}")
            edits.append(seconds)
    return cold, warm, median(edits)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=7, help="how many servers to start")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        results = [measure(Path(folder)) for _ in range(rounds)]
    cold, warm, edit = map(median, zip(*results, strict=True))
    lines = sum(source.count("\n") + 1 for source in SOURCES)
    print(f"{len(SOURCES)} cells, {lines} lines, medians of {rounds} rounds")
    print(f"first diagnostics, new server      {cold * 1000:6.0f} ms")
    print(f"first diagnostics, running server  {warm * 1000:6.0f} ms")
    print(f"after an edit                      {edit * 1000:6.0f} ms")
    print(f"edit / first: {edit / cold:.2f} (new server), {edit / warm:.2f} (running server)")
    return int(edit > TARGET * cold)


if __name__ == "__main__":
    sys.exit(main())
