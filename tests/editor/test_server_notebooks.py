"""Notebook sync: cells that come, go, move and are half typed."""

from pathlib import Path
from typing import Any

import pytest
from lsp_driver import Editor, Notebook, span
from lsprotocol import types

from scratch import LOAD, SCALE, SCORE, TUNE, Project, notebook

pytestmark = pytest.mark.asyncio(loop_scope="session")

SPLIT, FIT = SCORE.splitlines()


@pytest.fixture
def leaky(editor: Editor, tmp_path: Path) -> Notebook:
    return editor.open_notebook(tmp_path / "wine é.ipynb", LOAD, SCALE, SPLIT, FIT)


async def test_publishes_for_each_cell_with_places_in_others(
    editor: Editor, leaky: Notebook
) -> None:
    assert editor.offered.notebook_document_sync
    (found,) = await editor.diagnostics(leaky.cells[2])
    assert found.range == span(0, 4, 0, 37)
    assert {at.location.uri for at in found.related_information or ()} >= set(leaky.cells[3:])
    assert [len(editor.client.diagnostics[uri]) for uri in leaky.cells[1:]] == [0, 1, 0, 0]


async def test_agrees_with_the_command_line_and_its_baseline(
    editor: Editor, project: Project
) -> None:
    project.write("leaklint.toml", "")
    path = project.write("eda.ipynb", notebook(LOAD, SCALE, SCORE))
    (expected,) = project.report()["diagnostics"]
    opened = editor.open_notebook(path, LOAD, SCALE, SCORE)
    (found,) = await editor.diagnostics(opened.cells[2])
    assert found.data == {key: expected[key] for key in ("rule", "cell", "fingerprint")}

    project.check("--write-baseline", "accepted.json")
    project.write("leaklint.toml", 'baseline = "accepted.json"\n')
    opened.insert(1, "import os")
    assert await opened.codes() == {}


async def test_inserting_a_cell(editor: Editor, tmp_path: Path) -> None:
    opened = editor.open_notebook(tmp_path / "eda.ipynb", LOAD, SCORE)
    assert await opened.codes() == {}
    opened.insert(2, SCALE)
    assert await opened.codes() == {2: ["LL101"]}
    opened.insert(1, "import os")
    assert await opened.codes() == {3: ["LL101"]}


async def test_deleting_a_cell_clears_it(editor: Editor, leaky: Notebook) -> None:
    assert await leaky.codes() == {2: ["LL101"]}
    gone = leaky.cells[2]
    leaky.delete(2)
    assert await leaky.codes() == {}
    assert not editor.client.diagnostics[gone]


async def test_moving_cells(editor: Editor, leaky: Notebook) -> None:
    scale, split, fit = leaky.cells[2:]
    assert await leaky.codes() == {2: ["LL101"]}
    leaky.splice(2, 3, [split, fit, scale])
    assert await leaky.codes() == {}
    # Some clients close a cell that moves, and open it again in the same message.
    closed, opened = types.TextDocumentIdentifier(scale), editor.item(scale, SCALE)
    leaky.splice(2, 3, [scale, split, fit], did_close=[closed], did_open=[opened])
    assert await leaky.codes() == {2: ["LL101"]}


async def test_closing_clears_every_cell(editor: Editor, leaky: Notebook) -> None:
    assert await leaky.codes() == {2: ["LL101"]}
    leaky.close()
    await editor.until(lambda: not editor.client.diagnostics[leaky.cells[2]])


async def test_edits_beside_characters_outside_the_bmp(editor: Editor, leaky: Notebook) -> None:
    editor.edit(leaky.cells[2], span(0, 0, 0, 0), '"🍷🍷"; ')
    editor.edit(leaky.cells[2], span(0, 3, 0, 5), "𝒳𝒴")  # noqa: RUF001
    editor.edit(leaky.cells[3], span(0, 0, 0, 0), '"🍇"; ')
    (found,) = await editor.diagnostics(leaky.cells[2])
    assert found.range == span(0, 14, 0, 47)
    places = {at.location.uri: at.location.range for at in found.related_information or ()}
    assert places[leaky.cells[3]].start.character == 6 + SPLIT.index("train_test_split")


@pytest.mark.parametrize(
    "metadata",
    [
        {"tags": ["leaklint-ignore"]},
        {"metadata": {"tags": ["leaklint-ignore"]}},
        {"custom": {"metadata": {"tags": ["leaklint-ignore"]}}},
    ],
)
async def test_tagging_a_cell(leaky: Notebook, metadata: Any) -> None:
    assert await leaky.codes() == {2: ["LL101"]}
    code = types.NotebookCellKind.Code
    leaky.change(data=[types.NotebookCell(code, leaky.cells[2], metadata)])
    assert await leaky.codes() == {}
    metadata = {"tags": 7}
    leaky.change(data=[types.NotebookCell(code, leaky.cells[2], metadata)])
    assert await leaky.codes() == {2: ["LL101"]}


async def test_other_languages_are_left_out(editor: Editor, tmp_path: Path) -> None:
    opened = editor.open_notebook(tmp_path / "eda.ipynb", LOAD, SCORE)
    opened.insert(2, SCALE, "r")
    assert await opened.codes() == {}


async def test_a_half_typed_cell_takes_nothing_away(leaky: Notebook) -> None:
    leaky.insert(2, "for column in X.columns(")
    assert await leaky.codes() == {3: ["LL101"]}


@pytest.mark.parametrize(
    "typed",
    [SPLIT[:-1] + ", test_size=", SPLIT[:-1] + ', stratify=y["', "# Split\n" + SPLIT[:20] + " = ("],
)
async def test_findings_stay_while_the_split_is_retyped(
    editor: Editor, leaky: Notebook, typed: str
) -> None:
    assert await leaky.codes() == {2: ["LL101"]}
    editor.edit(leaky.cells[3], None, typed)
    assert await leaky.codes() == {2: ["LL101"]}
    editor.edit(leaky.cells[3], None, typed + "0.")
    assert await leaky.codes() == {2: ["LL101"]}
    editor.edit(leaky.cells[2], None, "")
    assert await leaky.codes() == {}


async def test_findings_stay_when_a_distant_bracket_goes(editor: Editor, tmp_path: Path) -> None:
    split = SPLIT.replace("(X, y)", "(\n    X,\n    y,\n)\n")
    uri = editor.open(tmp_path / "train.py", LOAD + SCALE + split + FIT)
    assert await editor.codes(uri) == ["LL101"]
    editor.edit(uri, span(11, 0, 12, 0), "")
    (found,) = await editor.diagnostics(uri)
    assert [at.location.range.start.line for at in found.related_information or ()] == [8, 11]


async def test_a_broken_line_does_not_freeze_its_cell(editor: Editor, tmp_path: Path) -> None:
    opened = editor.open_notebook(tmp_path / "eda.ipynb", LOAD, "total = 1\n")
    assert await opened.codes() == {}
    editor.edit(opened.cells[2], None, "total = 1 +\n")
    assert await opened.codes() == {}
    editor.edit(opened.cells[2], None, "total = 1 +\n" + TUNE)
    assert await opened.codes() == {2: ["LL301"]}
