"""What cannot be seen from the far end of a pipe, or is too slow to set up there."""

from importlib.metadata import entry_points
from pathlib import Path

from markdown_it import MarkdownIt

from leaklint import Diagnostic, Severity
from leaklint.editor.buffers import Buffer, Snapshot
from leaklint.editor.history import MAX_RUNS, KernelHistory
from leaklint.editor.hover import explanation
from leaklint.editor.review import review
from leaklint.source import parse_cell
from scratch import LOAD, SCALE, SCORE, Project


def test_only_the_changed_cell_is_parsed_again(tmp_path: Path) -> None:
    def snapshot(**texts: str) -> Snapshot:
        buffers = (Buffer(uri, 1, text, n) for n, (uri, text) in enumerate(texts.items(), 1))
        return Snapshot((tmp_path / "eda.ipynb").as_uri(), "notebook", tuple(buffers))

    before = review(snapshot(a=LOAD, b="X", c=SCORE), None)
    after = review(snapshot(new="import os", a=LOAD, b=SCALE, c=SCORE), before)
    pairs = zip(before.document.cells, after.document.cells[1:], strict=True)
    assert [old.body is new.body for old, new in pairs] == [True, False, True]
    assert [d.cell for d in after.diagnostics] == [3]


def test_hover_keeps_the_users_text_as_text() -> None:
    message = '`d["`<img src=x>![a](b)`"]` and `` <b>[c](d)</b> \x1b[2J `\n<i>`'
    found = Diagnostic("x.py", "TM1", "x", Severity.NOTE, "high", message, "", None, 1, 1, 1, 2)
    text = explanation([found], markdown=True)
    rendered = MarkdownIt().render(text)
    assert "&lt;img src=x&gt;" in rendered
    assert not [mark for mark in ("<img", "<a ", "<b>", "<i>", "\x1b") if mark in rendered]


def test_the_command_given_to_jupyterlab_starts_the_server(project: Project) -> None:
    (entry_point,) = entry_points(group="jupyter_lsp_spec_v1", name="leaklint")
    (spec,) = entry_point.load()(None).values()
    project.write("click.py", "raise SystemExit('the module of a user was imported')")
    request = '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
    run = project.call(spec["argv"], stdin=f"Content-Length: {len(request)}\r\n\r\n{request}")
    assert (run.status, run.err) == (0, "")
    assert '"name": "leaklint"' in run.out


def replay(*runs: tuple[str, str]) -> list[int | None]:
    """The numbers of the runs that still count, after running these cells by id."""
    history = KernelHistory()
    for number, (cell_id, text) in enumerate(runs, 1):
        history.record(parse_cell(text, "x.ipynb", number), cell_id, None, ())
    return [run.cell.number for run in history.relevant()]


def test_running_everything_again_leaves_one_run_of_each_cell() -> None:
    cells = [("a", "from m import *"), ("b", "X = f()"), ("c", "X.fix()"), ("d", "m = fit(X)")]
    assert replay(*cells * 50) == [197, 198, 199, 200]


def test_a_run_counts_while_something_built_on_it_does() -> None:
    load, fit = ("a", "X = load()"), ("b", "model = fit(X)")
    assert replay(load, fit, load) == [1, 2, 3]
    assert replay(load, fit, load, fit) == [3, 4]
    assert replay(load, ("f", "def f(): return X"), ("b", "model = f()"), load) == [1, 2, 3, 4]
    assert replay(load, ("a", "y = X.y"), ("b", "model = fit(y)")) == [1, 2, 3]


def test_a_long_session_is_analysed_in_part() -> None:
    runs = [(str(n), f"v{n} = X + {n}") for n in range(5 * MAX_RUNS)]
    kept = replay(("load", "X = load()"), *runs)
    assert (kept[0], kept[-1], len(kept)) == (1, 5 * MAX_RUNS + 1, MAX_RUNS + 1)
    assert len(replay(*[("a", f"X = X + {n}") for n in range(5 * MAX_RUNS)])) == 2 * MAX_RUNS
