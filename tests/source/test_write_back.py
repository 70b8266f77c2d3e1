"""Edits change what they name and nothing else, and a failed write changes nothing."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from leaklint.diagnostic import Edit
from leaklint.source import SourceError, apply_edits, read_source, write_file

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


def insert(line: int, text: str, cell: int | None = None) -> Edit:
    return Edit(cell, line, 1, line, 1, text)


@pytest.mark.parametrize(
    ("text", "edits", "expected"),
    [
        ("😀 = a\n", [Edit(None, 1, 5, 1, 6, "b")], "😀 = b\n"),
        ("a\r\nb\r\n", [insert(2, "c\nd\n")], "a\r\nc\r\nd\r\nb\r\n"),
        ("a\x0c\nb", [Edit(None, 2, 1, 3, 1, "")], "a\x0c\n"),
        ("a", [insert(2, "b\n"), insert(2, "c\n")], "a\nb\nc\n"),
        ("a", [Edit(None, 1, 1, 2, 1, "b\n"), insert(2, "c\n"), insert(1, "d\n")], "d\nb\nc\n"),
        ("", [insert(1, "a")], "a"),
    ],
)
def test_apply_edits(text: str, edits: list[Edit], expected: str) -> None:
    assert apply_edits(text, edits) == expected


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ([Edit(None, 1, 1, 1, 3, ""), Edit(None, 1, 2, 1, 4, "")], "overlapping"),
        ([insert(5, "a")], "no line 5"),
        ([Edit(None, 1, 99, 1, 99, "")], "column 99"),
        ([insert(1, "a", cell=2)], "no code cell 2"),
        ([insert(2, "😀")], "cannot hold"),
    ],
)
def test_impossible_edits_are_refused(edits: list[Edit], cause: str) -> None:
    with pytest.raises(SourceError, match=cause):
        read_source("a.py", b"# coding: latin-1\n").edited(edits)


@pytest.mark.parametrize(
    ("head", "encoding"), [("# é\r\n", "utf-8-sig"), ("# coding: latin-1\r\n", "latin-1")]
)
def test_a_script_keeps_its_encoding_and_line_ends(head: str, encoding: str) -> None:
    source = read_source("a.py", f"{head}é".encode(encoding))
    assert source.edited([insert(2, "ñ\n")]) == f"{head}ñ\r\né".encode(encoding)


def test_a_notebook_keeps_its_own_escapes() -> None:
    data = rb'{"cells":[{"cell_type":"code","source":["a \u003c b\/c\n","\u00E9"]}],"n":1.50}'
    edited = read_source("a.ipynb", data).edited([insert(2, "é < 1/ñ\n", cell=1)])
    assert edited == data.replace(b'","\\u00E9', rb'","\u00E9 \u003c 1\/\u00f1\n","\u00E9')


def test_lines_without_ends_stay_so_in_format_3() -> None:
    data = b'{"worksheets": [{"cells": [{"cell_type": "code", "input": ["a", "b"]}]}]}'
    edited = read_source("a.ipynb", data).edited([insert(2, "c\n", cell=1)])
    assert edited == data.replace(b'"b"', b'"c", "b"')


def test_a_cell_with_no_source_is_not_edited() -> None:
    source = read_source("a.ipynb", b'{"cells": [{"cell_type": "code"}]}')
    with pytest.raises(SourceError, match="no source"):
        source.edited([insert(1, "a", cell=1)])


def test_splicing_gives_what_the_notebooks_own_writer_would() -> None:
    rng = random.Random(0)

    def line() -> str:
        return "".join(rng.choices('a "\\/[]{},:\té😀\u2028', k=rng.randint(0, 6))) + "\n"

    def written(sources: list[list[str]], style: random.Random) -> bytes:
        listed, indent = style.random() < 0.7, style.choice([None, 1, 2, "\t"])
        cells = [
            {"outputs": [{"source": ['"]']}], "source": s if listed else "".join(s)}
            | {"cell_type": "code"}
            for s in sources
        ]
        text = json.dumps(
            {"é": 1, "cells": cells}, indent=indent, ensure_ascii=style.random() < 0.5
        )
        text = text.replace("\n", style.choice(["\n", "\r\n"]))
        return text.encode(style.choice(["utf-8", "utf-8-sig"]))

    for seed in range(300):
        sources = [[line() for _ in range(rng.randint(2, 4))] for _ in range(3)]
        source = read_source("a.ipynb", written(sources, random.Random(seed)))
        edits = []
        for index in rng.sample(range(3), 2):
            start, stop = sorted(rng.choices(range(len(sources[index]) + 1), k=2))
            sources[index][start:stop] = new = [line() for _ in range(rng.randint(0, 2))]
            edits.append(Edit(index + 1, start + 1, 1, stop + 1, 1, "".join(new)))
        assert source.edited(edits) == written(sources, random.Random(seed))


@pytest.fixture
def file(tmp_path: Path) -> Path:
    path = tmp_path / "a.py"
    path.write_bytes(b"old")
    return path


def assert_untouched(file: Path) -> None:
    assert (file.read_bytes(), list(file.parent.iterdir())) == (b"old", [file])


@posix
def test_a_write_follows_a_link_and_keeps_the_mode(file: Path) -> None:
    file.chmod(0o754)
    link = file.with_name("link.py")
    link.symlink_to(file.name)
    write_file(link, b"old", b"new")
    assert (link.is_symlink(), file.read_bytes()) == (True, b"new")
    assert file.stat().st_mode & 0o777 == 0o754


def test_the_same_content_is_not_written(file: Path) -> None:
    before = file.stat()
    write_file(file, b"old", b"old")
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_a_changed_or_read_only_file_is_left_alone(file: Path) -> None:
    with pytest.raises(SourceError, match="changed since"):
        write_file(file, b"older", b"new")
    file.chmod(0o444)
    with pytest.raises(SourceError, match="read-only"):
        write_file(file, b"old", b"new")
    assert_untouched(file)


@posix
@pytest.mark.parametrize(
    ("handler", "outcome"),
    [("SIG_IGN", b"could not be written"), ("default_int_handler", b"KeyboardInterrupt")],
)
def test_a_full_disk_or_an_interrupt_leaves_the_original(
    file: Path, handler: str, outcome: bytes
) -> None:
    # A limit on file size fails the write half-way, and sends a signal at that very moment.
    program = (
        "import resource, signal, sys; from leaklint.source import write_file\n"
        f"signal.signal(signal.SIGXFSZ, signal.{handler})\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "write_file(sys.argv[1], b'old', b'new' * 100_000)"
    )
    result = subprocess.run([sys.executable, "-B", "-c", program, file], capture_output=True)
    assert outcome in result.stderr
    assert_untouched(file)
