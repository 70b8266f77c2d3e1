"""Decoding scripts and notebooks, and naming the cause when that fails."""

import json
import random
import subprocess
import sys

import pytest

from leaklint.source import SkippedSource, SourceCell, SourceError, read_source, source_from_text


def code(source: object, **more: object) -> dict[str, object]:
    return {"cell_type": "code", "source": source, **more}


def notebook(*cells: object, **metadata: object) -> bytes:
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}, indent=1).encode()


def texts(data: bytes, path: str = "a.ipynb") -> list[str]:
    return [cell.text for cell in read_source(path, data).cells]


def test_cells_are_numbered_among_all_and_carry_their_tags() -> None:
    data = notebook(
        {"cell_type": "markdown", "source": "# A"},
        code(["a\n", "b"], id="same", metadata={"tags": ["t", 1]}, outputs=[{"odd": 1}, None]),
        code("c", id="same", metadata=None),
    )
    source = read_source("a.IPYNB", data)
    assert source.cells == (SourceCell(2, "a\nb", frozenset("t")), SourceCell(3, "c"))
    assert [(cell.number, len(cell.body)) for cell in source.parse().cells] == [(2, 2), (3, 1)]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (["a", "", "b"], "a\n\nb"),
        (["a = '\u2028", "'"], "a = '\u2028'"),
        (["a", "b\n", "c"], "ab\nc"),
        ([], ""),
        (None, ""),
    ],
)
def test_forms_of_source(source: object, text: str) -> None:
    assert texts(notebook(code(source))) == [text]


def test_bom_and_crlf() -> None:
    assert texts(b"\xef\xbb\xbf" + notebook(code("a")).replace(b"\n", b"\r\n")) == ["a"]


def test_format_3() -> None:
    cells = [{"cell_type": "heading", "source": "A"}, {"cell_type": "code", "input": ["a\n", "b"]}]
    data = json.dumps({"nbformat": 3, "worksheets": [{"cells": cells}] * 2}).encode()
    assert read_source("a.ipynb", data).cells == (SourceCell(2, "a\nb"), SourceCell(4, "a\nb"))


def test_each_cell_is_parsed_alone() -> None:
    cells = read_source("a.ipynb", notebook(code("f(\n"), code(")"))).parse().cells
    assert [len(cell.unparsed) for cell in cells] == [1, 1]


@pytest.mark.parametrize(
    "data",
    [
        notebook(code("x <- 1"), language_info={"name": "R"}),
        notebook(code("x <- 1"), kernelspec={"language": "R"}),
        notebook(code("x <- 1", metadata={"vscode": {"languageId": "R"}})),
    ],
)
def test_other_kernels_are_skipped(data: bytes) -> None:
    with pytest.raises(SkippedSource, match="in R"):
        read_source("a.ipynb", data)


def test_a_cell_in_another_language_is_left_out() -> None:
    sql = code("SELECT 1", metadata={"vscode": {"languageId": "sql"}})
    assert texts(notebook(sql, code("a"), kernelspec={"language": "Python3"})) == ["a"]


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("a.ipynb", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("a.ipynb", b'{\n<<<<<<< HEAD\n"cells": []\n=======\n>>>>>>> b\n}', "merge-conflict"),
        ("a.ipynb", b"\n<!DOCTYPE html><html>", "HTML page"),
        ("a.ipynb", notebook(code("abcdef"))[:-30], "truncated"),
        ("a.ipynb", b'{"cells": ["ab', "truncated"),
        ("a.ipynb", b" \n", "empty"),
        ("a.ipynb", b"import os\n", "not valid JSON.*line 1"),
        ("a.ipynb", "{}".encode("utf-16"), "UTF-8"),
        ("a.ipynb", b"[]", "not a notebook"),
        ("a.ipynb", b'{"cells": 1}', "not a notebook"),
        ("a.ipynb", notebook(1), "cell 1"),
        ("a.ipynb", notebook(code([1])), "cell 1 is not text"),
        ("a.py", b"a\nb\nc = '\xe9'", "UTF-8"),
        ("a.py", b"# coding: nonsense\n", "nonsense"),
        ("a.py", "a".encode("utf-16"), "UTF-16"),
        ("a.py", b"<<<<<<< HEAD\na\n=======\nb\n>>>>>>> c\n", "merge-conflict"),
    ],
)
def test_the_cause_is_named(path: str, data: bytes, cause: str) -> None:
    with pytest.raises(SourceError, match=cause):
        read_source(path, data).parse()


def test_a_script_is_decoded_as_python_would() -> None:
    text = "# coding: latin-1\r\na = 'é'\r\n"
    assert texts(text.encode("latin-1"), "a.py") == [text]
    assert texts(b"\xef\xbb\xbfa", "a.py") == ["a"]
    assert source_from_text(text, "a.py").cells[0].text == text


def test_raw_lines() -> None:
    data = notebook(code(["a\n", "b\nc\n", "d"], outputs=[{"source": ["]"]}]), code("e\nf"))
    for spelled in (data, b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")):
        source, lines = read_source("a.ipynb", spelled), spelled.splitlines()
        places = [(1, 1), (1, 2), (1, 3), (1, 4), (1, 9), (2, 2)]
        found = [lines[source.raw_line(*place) - 1].strip(b' ,"')[:1] for place in places]
        assert found == [b"a", b"b", b"b", b"d", b"d", b"s"]
    assert read_source("a.ipynb", data.replace(b"\n", b"")).raw_line(2, 2) == 1
    assert read_source("a.py", b"a\nb").raw_line(None, 2) == 2


def test_reading_imports_neither_libcst_nor_nbformat() -> None:
    program = (
        "import sys; from leaklint.source import read_source\n"
        f"read_source('a.ipynb', {notebook(code(['a']))!r}).raw_line(1, 1)\n"
        "print({'libcst', 'nbformat'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"set()"


def test_a_damaged_notebook_is_read_or_refused() -> None:
    rng = random.Random(0)
    whole = notebook(code(["a\n", "b"], metadata={"tags": ["t"]}), kernelspec={"language": "py"})
    tokens = whole.split()
    junk = [b"", b"null,", b"1,", b"[],", b"{},", b'"x":', b'"x",', b"[", b"\xff", b"\\", b"null"]
    outcomes = set()
    for _ in range(2000):
        damaged = list(tokens)
        for _ in range(rng.randint(1, 2)):
            damaged[rng.randrange(len(damaged))] = rng.choice(junk + tokens)
        try:
            source = read_source("a.ipynb", b"\n".join(damaged))
        except (SourceError, SkippedSource):
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert all(source.raw_line(c.number, 1) <= len(damaged) for c in source.parse().cells)
    assert outcomes == {"read", "refused"}
