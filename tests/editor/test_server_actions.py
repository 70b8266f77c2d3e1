"""Code actions, applied as an editor would apply them."""

import json
from pathlib import Path

import pytest
from lsp_driver import Editor, span, started

from scratch import LEAKY, LOAD, SCORE, Project, notebook, quarto, renaming_plugin

pytestmark = pytest.mark.asyncio(loop_scope="session")

SCALE = "scaler = StandardScaler()  # 🍷\nX = scaler.fit_transform(X)"
SPLIT, FIT = SCORE.splitlines()
IGNORE = "# leaklint: ignore[LL101]"


async def test_a_rewrite_is_one_edit_across_cells(editor: Editor, project: Project) -> None:
    path = project.write("eda.ipynb", notebook(LOAD, SCALE, SPLIT, FIT))
    opened = editor.open_notebook(path, LOAD.rstrip(), SCALE, SPLIT, FIT)
    (found,) = await editor.diagnostics(opened.cells[2])
    rewrite, _ = await editor.actions(opened.cells[2], found.range)
    assert len(rewrite.edit.document_changes) > 1
    editor.apply(rewrite)
    assert await opened.codes() == {}

    project.check("--fix")
    fixed = ["".join(cell["source"]) for cell in json.loads(project.read("eda.ipynb"))["cells"]]
    assert [editor.texts[uri] for uri in opened.cells[1:]] == fixed[1:]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_a_rewrite_in_a_script(editor: Editor, tmp_path: Path, line_end: str) -> None:
    refit = "scaler = StandardScaler()\nX_train = scaler.fit_transform(X_train)\n"
    refit += '"🍷"; X_test = scaler.fit_transform(X_test)\n'
    text = f"{LOAD}{SPLIT}\n{refit}{FIT}".replace("\n", line_end)
    uri = editor.open(tmp_path / "train.py", text)
    rewrite, _ = await editor.actions(uri, span(10, 0, 10, 0))
    editor.apply(rewrite)
    assert editor.texts[uri] == text.replace("fit_transform(X_test)", "transform(X_test)")
    assert await editor.codes(uri) == []


async def test_a_text_notebook_gets_both_actions(editor: Editor, project: Project) -> None:
    text = quarto(LOAD, SCALE + "\n", SCORE)
    for index, name in enumerate(["fixed.qmd", "ignored.Rmd"]):
        uri = editor.open(project.write(name, text), text, "markdown")
        (found,) = await editor.diagnostics(uri)
        editor.apply((await editor.actions(uri, found.range))[index])
        assert await editor.codes(uri) == []
    project.check("--fix", "fixed.qmd")
    assert editor.texts[(project.root / "fixed.qmd").as_uri()] == project.read("fixed.qmd")


async def test_nothing_is_offered_on_saving_or_elsewhere(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(tmp_path / "train.py", LEAKY)
    everything = span(0, 0, 99, 0)
    assert {action.kind for action in await editor.actions(uri, everything)} == {"quickfix"}
    assert await editor.actions(uri, everything, "source.fixAll") == []
    assert await editor.actions(uri, span(0, 0, 0, 5)) == []


async def test_no_rewrite_rests_on_half_typed_code(editor: Editor, tmp_path: Path) -> None:
    opened = editor.open_notebook(tmp_path / "eda.ipynb", LOAD, SCALE, SPLIT, FIT)
    (found,) = await editor.diagnostics(opened.cells[2])
    editor.edit(opened.cells[3], None, SPLIT[:-1])
    actions = await editor.actions(opened.cells[2], found.range)
    assert [action.title for action in actions] == ["Ignore LL101 for this statement"]


async def test_a_rewrite_that_fails_its_trial_is_disabled(project: Project) -> None:
    project.install("renaming", renaming_plugin("(("))
    async with started(project.root, env=project.env) as editor:
        uri = editor.open(project.root / "old.py", "legacy = 1\n")
        rewrite, _ = await editor.actions(uri, span(0, 0, 0, 0))
        assert rewrite.edit is None
        assert rewrite.disabled.reason == "the rewritten code would not parse"


@pytest.mark.parametrize(
    "template",
    [
        "{above}X = StandardScaler().fit_transform(X)",
        "if len(X):\n\t{above}X = (\n\t\tStandardScaler().fit_transform(X)\n\t)",
        "{above}X = \\\n    StandardScaler().fit_transform(X)",
        "n = 1; \\\nX = StandardScaler().fit_transform(X){after}",
        "%%time\n{above}X = StandardScaler().fit_transform(X)",
        "# leaklint: ignore[LL104] on purpose\n{above}X = StandardScaler().fit_transform(X)",
    ],
)
async def test_suppressing_a_finding(editor: Editor, tmp_path: Path, template: str) -> None:
    source = template.format(above="", after="")
    opened = editor.open_notebook(tmp_path / "eda.ipynb", LOAD, source, SCORE)
    (found,) = await editor.diagnostics(opened.cells[2])
    *_, suppress = await editor.actions(opened.cells[2], found.range)
    editor.apply(suppress)
    above = IGNORE + ("\n\t" if "\t" in template else "\n")
    assert editor.texts[opened.cells[2]] == template.format(above=above, after=f"  {IGNORE}")
    assert await opened.codes() == {}
