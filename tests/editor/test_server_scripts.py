"""Scripts in the language server: positions, hover, settings on disk, and bad input."""

from pathlib import Path

import pytest
from lsp_driver import Editor, span, started
from lsprotocol import types

from scratch import (
    CALLER,
    CLEAN,
    HARMLESS_HELPER,
    HELPER,
    LEAKY,
    LEAKY_PREPARE,
    LOAD,
    PREPARE,
    SCALE,
    SCORE,
    TUNE,
    TUNED,
    Project,
    renaming_plugin,
)

pytestmark = pytest.mark.asyncio(loop_scope="session")

WIDE = LOAD + 'note = "🍷é"; ' + SCALE + SCORE
CALL = "StandardScaler().fit_transform(X)"


async def test_gives_the_command_lines_findings(editor: Editor, project: Project) -> None:
    project.write("leaklint.toml", 'extend-select = ["LL5"]')
    text = TUNED + SCALE + SCORE
    path = project.write("train.py", text)
    expected = project.report("--output-format", "lsp")[0]["diagnostics"]
    published = await editor.diagnostics(editor.open(path, text))
    assert expected
    assert [(d.code, d.message, d.range.start.line, d.data) for d in published] == [
        (d["code"], d["message"], d["range"]["start"]["line"], d["data"]) for d in expected
    ]


async def test_follows_unsaved_text_and_clears_on_closing(editor: Editor, project: Project) -> None:
    uri = editor.open(project.write("train.py", CLEAN), CLEAN)
    assert await editor.codes(uri) == []
    editor.edit(uri, span(7, 0, 7, 0), SCALE)
    assert await editor.codes(uri) == ["LL101"]
    editor.close(uri)
    assert await editor.codes(uri) == []


async def test_checks_a_buffer_that_has_no_file(editor: Editor) -> None:
    assert await editor.codes(editor.open("untitled:Untitled-1", LEAKY)) == ["LL101"]


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 21), ("utf-16", 18), ("utf-32", 17)])
async def test_counts_in_the_agreed_encoding(tmp_path: Path, encoding: str, column: int) -> None:
    general = types.GeneralClientCapabilities(position_encodings=[encoding])
    async with started(tmp_path, capabilities=types.ClientCapabilities(general=general)) as editor:
        assert editor.offered.position_encoding == encoding
        uri = editor.open(tmp_path / "train.py", WIDE)
        (found,) = await editor.diagnostics(uri)
        assert found.range == span(7, column, 7, column + len(CALL))
        assert (await editor.hover(uri, found.range.start)).contents.kind == "plaintext"
        *_, suppress = await editor.actions(uri, found.range)
        assert list(suppress.edit.changes) == [uri]

        editor.edit(uri, span(7, column, 7, column), "(")
        editor.edit(uri, span(7, column + len(CALL) + 1, 7, column + len(CALL) + 1), ")")
        (moved,) = await editor.diagnostics(uri)
        assert moved.range.start.character == column + 1


@pytest.mark.parametrize("separator", ["\u2028", "\x0c", "\x85"])
async def test_only_line_ends_end_lines(editor: Editor, tmp_path: Path, separator: str) -> None:
    uri = editor.open(tmp_path / "train.py", f"# one{separator}# two\n{LEAKY}")
    assert [d.range.start.line for d in await editor.diagnostics(uri)] == [8]
    editor.edit(uri, span(8, 0, 9, 0), "")
    assert await editor.codes(uri) == []


async def test_hover_explains_the_rule(editor: Editor, project: Project) -> None:
    uri = editor.open(project.root / "train.py", LEAKY)
    (found,) = await editor.diagnostics(uri)
    hover = await editor.hover(uri, types.Position(7, 10))
    assert hover.range == found.range
    assert hover.contents.value.startswith("**LL101 fit-before-split**")
    assert project.run("rule", "LL101").out.strip()[-200:] in hover.contents.value
    assert await editor.hover(uri, types.Position(7, 0)) is None


async def test_edits_wait_out_the_debounce(tmp_path: Path) -> None:
    async with started(tmp_path, debounce=60_000) as editor:
        uri = editor.open(tmp_path / "train.py", CLEAN)
        assert await editor.codes(uri) == []
        for _ in range(20):
            editor.edit(uri, None, LEAKY)
        # Work on another file is queued behind whatever those edits have started.
        assert await editor.codes(editor.open(tmp_path / "other.py", LEAKY)) == ["LL101"]
        assert not editor.client.diagnostics[uri]


async def test_drops_work_on_text_that_has_changed(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open(tmp_path / "train.py", LEAKY + "total = len(X) + 1\n" * 1000)
    editor.edit(uri, None, CLEAN)
    assert await editor.codes(uri) == []
    assert [each.version for each in editor.published if each.uri == uri] == [2]


async def test_picks_up_a_new_configuration_unprompted(editor: Editor, project: Project) -> None:
    uri = editor.open(project.root / "src/train.py", LEAKY)
    assert await editor.codes(uri) == ["LL101"]
    project.write("pyproject.toml", '[tool.leaklint]\nignore = ["LL101"]\n')
    await editor.until(lambda: not editor.client.diagnostics[uri])


async def test_picks_up_baselines_and_excludes(editor: Editor, project: Project) -> None:
    uri = editor.open(project.write("train.py", LEAKY), LEAKY)
    assert await editor.codes(uri) == ["LL101"]
    project.check("--write-baseline", "accepted.json")
    project.write("leaklint.toml", 'baseline = "accepted.json"\n')
    assert await after_saving(editor, uri) == []
    project.write("accepted.json", '{"version": 1, "files": {}}')
    assert await after_saving(editor, uri) == ["LL101"]
    project.write("leaklint.toml", 'exclude = ["train.py"]\n')
    assert await after_saving(editor, uri) == []
    (project.root / "leaklint.toml").unlink()
    assert await after_saving(editor, uri) == ["LL101"]


async def test_follows_a_helper_module_as_it_changes(editor: Editor, project: Project) -> None:
    helper = "from sklearn.preprocessing import StandardScaler\ndef prepare(X):\n    return {}\n"
    module = project.write("features.py", helper.format(CALL))
    text = LOAD + "from features import prepare\nX = prepare(X)\n" + SCORE
    uri = editor.open(project.root / "train.py", text)
    (found,) = await editor.diagnostics(uri)
    assert module.as_uri() in [related.location.uri for related in found.related_information or ()]
    project.write("features.py", helper.format("X"))
    assert await after_saving(editor, uri) == []


@pytest.mark.parametrize(
    ("content", "complaint"),
    [('ignor = ["LL101"]', "did you mean `ignore`"), ('baseline = "gone.json"', "does not exist")],
)
async def test_a_wrong_configuration_is_told_once(
    editor: Editor, project: Project, content: str, complaint: str
) -> None:
    project.write("leaklint.toml", content)
    uri = editor.open(project.root / "train.py", CLEAN)
    assert await editor.codes(uri) == []
    editor.edit(uri, None, LEAKY)
    assert await editor.codes(uri) == ["LL101"]
    (message,) = editor.client.messages
    assert complaint in message.message


async def test_reads_jupyterlabs_stand_in_for_a_notebook(editor: Editor, project: Project) -> None:
    project.write("leaklint.toml", 'per-file-ignores = {"old/eda.ipynb" = ["LL301"]}\n')
    joined = "\n\n".join([LOAD, TUNE.replace("print(search.best_score_)", "search.best_score_")])
    joined += '\n\nget_ipython().getoutput("ls")\n'
    hidden = project.root / ".virtual_documents"
    assert await editor.codes(editor.open(hidden / "new/eda.ipynb", joined)) == ["LL301"]
    assert await editor.codes(editor.open(hidden / "old/eda.ipynb", joined)) == []


@pytest.mark.parametrize(
    "text",
    ["", "\0", "\ud83c", "\ufeffx = (", "x = " + "(" * 20_000, "x" + ".f()" * 20_000, "'''\r"],
    ids=["empty", "null", "surrogate", "bom", "brackets", "chain", "string"],
)
async def test_no_text_ends_the_server(editor: Editor, tmp_path: Path, text: str) -> None:
    uri = editor.open(tmp_path / "train.py", text)
    assert await editor.codes(uri) == []
    editor.edit(uri, None, LEAKY)
    assert await editor.codes(uri) == ["LL101"]
    editor.edit(uri, None, text)
    assert await editor.codes(uri) == []
    assert not [m for m in editor.client.messages if "internal error" in m.message]


async def test_no_message_ends_the_server(editor: Editor, tmp_path: Path) -> None:
    client = editor.client
    for body in (b"{not json", b"\xff", b"[]", b"[" * 300_000, b'{"jsonrpc": "2.0", "method": 1}'):
        assert client.protocol.writer
        client.protocol.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    editor.open("file:///%00/odd.py", LEAKY)
    never_opened = (tmp_path / "never.py").as_uri()
    editor.item(never_opened, "")
    editor.edit(never_opened, span(5, 5, 5, 9), "x")
    assert await editor.hover(never_opened, types.Position(0, 0)) is None

    uri = editor.open(tmp_path / "train.py", LOAD + SCALE.rstrip())
    editor.edit(uri, span(7, 999, 500, 0), "\n" + SCORE)
    assert await editor.codes(uri) == ["LL101"]


async def test_a_plugin_that_prints_or_fails_spoils_nothing(project: Project) -> None:
    noisy = "print('Content-Length: 9\\r\\n\\r', flush=True)\ndef check(trace): raise SystemExit(3)"
    project.install("noisy", renaming_plugin("modern", more=noisy))
    async with started(project.root, env=project.env) as editor:
        assert await editor.codes(editor.open(project.root / "train.py", LEAKY)) == ["LL101"]
        assert ["TM001" in message.message for message in editor.client.messages] == [True]


async def after_saving(editor: Editor, uri: str) -> list[str]:
    params = types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(uri))
    editor.client.text_document_did_save(params)
    return await editor.codes(uri)


async def test_a_leak_typed_into_a_helper_shows_there(editor: Editor, project: Project) -> None:
    project.write("pyproject.toml", "")
    caller = project.write("train.py", CALLER)
    uri = editor.open(project.write("features.py", HARMLESS_HELPER), HARMLESS_HELPER)
    assert await editor.codes(uri) == []
    editor.edit(uri, None, HELPER)
    (found,) = await editor.diagnostics(uri)
    assert (found.code, found.range.start.line) == ("LL101", 4)
    assert found.related_information[-1].location.uri == caller.as_uri()
    *_, suppress = await editor.actions(uri, found.range)
    editor.apply(suppress)
    assert await editor.codes(uri) == []


async def test_a_leak_typed_into_a_writer_shows_there(editor: Editor, project: Project) -> None:
    project.write("pyproject.toml", "")
    project.write("train.py", CLEAN)
    uri = editor.open(project.write("prepare.py", PREPARE), PREPARE)
    assert await editor.codes(uri) == []
    editor.edit(uri, None, LEAKY_PREPARE)
    assert await editor.codes(uri) == ["LL102"]
