"""What the server offers beyond the protocol to a client that asks, such as VS Code's."""

import ast
import re
from collections.abc import AsyncIterator
from pathlib import Path

import pytest
import pytest_asyncio
from lsp_driver import Editor, span, started
from pygls.exceptions import JsonRpcInvalidParams

from scratch import CALLER, CLEAN, HELPER, LEAKY, LOAD, SCALE, SCORE, Project, notebook

pytestmark = pytest.mark.asyncio(loop_scope="session")

UNKNOWN_TRAINER = LOAD + "from acme import Trainer\nTrainer().fit(X, y)\nTrainer().evaluate(X, y)\n"


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def asking(tmp_path_factory: pytest.TempPathFactory) -> AsyncIterator[Editor]:
    options = {"status": True, "previewCommand": "show"}
    async with started(tmp_path_factory.mktemp("server"), options=options) as editor:
        yield editor


def words(html: str | None) -> str:
    assert html
    return " ".join(re.sub(r"<[^>]*>", " ", html.partition("<body>")[2]).split())


async def test_the_status_follows_the_edits(asking: Editor, project: Project) -> None:
    uri = asking.open(project.root / "train.py", LOAD)
    assert (await asking.status(uri))[0] == "noScore"
    asking.edit(uri, None, CLEAN)
    assert await asking.status(uri) == ("followed", "Followed 1 held-out score.")
    asking.edit(uri, None, UNKNOWN_TRAINER)
    state, message = await asking.status(uri)
    project.write("train.py", UNKNOWN_TRAINER)
    (lost,) = project.report()["untraced"]
    assert state == "notFollowed"
    assert f"line {lost['line']}: {lost['message']}" in message
    assert "Not followed" in words(await asking.picture(uri))
    asking.close(uri)
    assert (await asking.status(uri))[0] == "closed"


async def test_the_status_of_what_is_not_checked(asking: Editor, project: Project) -> None:
    project.write("leaklint.toml", 'exclude = ["old.py"]')
    excluded = asking.open(project.root / "old.py", LEAKY)
    assert (await asking.status(excluded))[0] == "excluded"
    assert words(await asking.picture(excluded)) == "The configuration excludes this file."
    huge = asking.open(project.root / "data.py", "x = 1\n" * 3_000_000)
    assert (await asking.status(huge))[0] == "failed"
    asking.close(huge)


async def test_other_clients_get_no_status(editor: Editor, tmp_path: Path) -> None:
    assert await editor.codes(editor.open(tmp_path / "train.py", LEAKY)) == ["LL101"]
    assert await editor.picture((tmp_path / "train.py").as_uri())
    assert editor.statuses == {}


async def test_the_picture_of_an_unsaved_notebook(asking: Editor, tmp_path: Path) -> None:
    opened = asking.open_notebook(tmp_path / "eda.ipynb", LOAD, SCALE, SCORE)
    drawn = words(await asking.picture(opened.uri))
    assert re.search(r"cell 3:1 learn StandardScaler\(\) LL101 cell 4:1 split", drawn)
    asking.edit(opened.cells[2], None, "")
    drawn = words(await asking.picture(opened.cells[2]))
    assert "cell 4:1 split" in drawn and "LL101" not in drawn


async def test_a_helper_is_drawn_as_part_of_its_caller(asking: Editor, project: Project) -> None:
    project.write("pyproject.toml", "")
    project.write("train.py", CALLER)
    uri = asking.open(project.write("features.py", HELPER), HELPER)
    assert re.search("As part of .*train.py .* learn .* LL101", words(await asking.picture(uri)))
    assert (await asking.status(uri))[0] == "followed"


async def test_the_users_text_stays_text_in_the_picture(asking: Editor, tmp_path: Path) -> None:
    uri = asking.open(tmp_path / "<u>.py", CLEAN.replace("wines.csv", "<img src=x>.csv"))
    html = await asking.picture(uri)
    assert html and "&lt;img src=x&gt;" in html
    assert "<img" not in html and "<u>" not in html


async def test_the_users_text_makes_no_link_in_a_message(editor: Editor, project: Project) -> None:
    project.write("leaklint.toml", '"[Mend it](command:workbench.action.closeWindow)" = 1')
    await editor.codes(editor.open(project.root / "train.py", CLEAN))
    (shown,) = editor.client.messages
    assert "[Mend it] (command:" in shown.message


async def test_no_picture_of_what_is_not_open(asking: Editor, project: Project) -> None:
    assert await asking.picture(project.write("train.py", LEAKY).as_uri()) is None
    with pytest.raises(JsonRpcInvalidParams):
        await asking.picture(7)


async def test_a_preview_shows_what_the_rewrite_does(asking: Editor, tmp_path: Path) -> None:
    opened = asking.open_notebook(tmp_path / "eda.ipynb", LOAD, SCALE, SCORE)
    rewrite, preview, _ = await asking.actions(opened.cells[2], span(0, 0, 0, 0))
    assert preview.title == f"Preview: {rewrite.title}"
    # lsprotocol decodes an action that has a command as a bare command, with the dict as its name.
    command = ast.literal_eval(preview.command)
    assert command["command"] == "show"
    (shown,) = command["arguments"]
    changed = [change["textDocument"]["uri"] for change in shown["edit"]["documentChanges"]]
    assert sorted(changed) == opened.cells[2:]
    assert shown["before"] == f"# %% cell 3\n{SCALE}\n\n# %% cell 4\n{SCORE}"
    asking.apply(rewrite)
    after = [asking.texts[uri] for uri in opened.cells[2:]]
    assert shown["after"] == "# %% cell 3\n{}\n\n# %% cell 4\n{}".format(*after)


async def test_a_place_in_another_notebook(editor: Editor, project: Project) -> None:
    project.write("pyproject.toml", "")
    sources = [LOAD.rstrip(), "from features import prepare\nX = prepare(X)", SCORE.rstrip()]
    path = project.write("eda.ipynb", notebook(*sources))
    uri = editor.open(project.write("features.py", HELPER), HELPER)

    async def call() -> tuple[str, int, str]:
        editor.edit(uri, None, HELPER)
        (found,) = await editor.diagnostics(uri)
        at = found.related_information[-1]
        return at.location.uri, at.location.range.start.line, at.message

    as_saved = (path.as_uri(), 0, "cell 3, line 2: this program reaches it here")
    assert await call() == as_saved
    opened = editor.open_notebook(path, *sources)
    await opened.codes()
    assert await call() == (opened.cells[2], 1, "this program reaches it here")
    editor.edit(opened.cells[2], span(0, 0, 0, 0), "# moved down\n")
    await opened.codes()
    assert await call() == as_saved
