"""Compares the lowering with CPython's parser: `python differential.py FOLDER...` for any code."""

import ast
import sys
from pathlib import Path

from leaklint.source import SourceError, read_source, run_deep
from leaklint.source.parsing import cpython, lowering
from leaklint.source.syntax.nodes import NotPython, end_of, positioned, start_of


def describe(body: list[ast.stmt]) -> list[str]:
    """The tree and its positions, less those inside f-strings, which vary with the version."""
    module = ast.Module(body, [])
    loose = {
        part
        for node in ast.walk(module)
        if isinstance(node, ast.JoinedStr)
        for value in node.values
        for part in ast.walk(value)
    }
    places = [
        f"{type(node).__name__} {start_of(node)} {end_of(node)}"
        for node in positioned(module)
        if node not in loose
    ]
    return [*map(ast.dump, body), *places]


def misplaced_fields(body: list[ast.stmt], code: str) -> list[str]:
    """Expressions in f-strings whose own stretch of the text parses to something else."""
    lines = code.split("\n")
    wrong = []
    for node in ast.walk(ast.Module(body, [])):
        if isinstance(node, ast.FormattedValue):
            (first, begin), (last, end) = start_of(node.value), end_of(node.value)
            text = "\n".join([*lines[first - 1 : last - 1], lines[last - 1][:end]])[begin:]
            if ast.dump(ast.parse(f"({text})", mode="eval").body) != ast.dump(node.value):
                wrong.append(text)
    return wrong


def differences(code: str) -> list[str]:
    expected = describe(cpython.parse(code, 1))
    try:
        body = lowering.parse(code, 1)
    except NotPython as error:
        return [f"rejected: {error}"]
    pairs = zip(describe(body), expected, strict=False)
    return [f"{a} != {b}" for a, b in pairs if a != b] + misplaced_fields(body, code)


def main() -> None:
    compared = different = 0
    for folder in sys.argv[1:]:
        for path in sorted([*Path(folder).rglob("*.py"), *Path(folder).rglob("*.ipynb")]):
            try:
                cells = read_source(str(path), path.read_bytes()).cells
            except SourceError:
                continue
            for cell in cells:
                try:
                    found = differences(cell.text.replace("\r\n", "\n"))
                except NotPython:
                    continue
                compared += 1
                if found:
                    different += 1
                    print(path, cell.number, found[0][:200])
    print(f"{different} of {compared} differ")


if __name__ == "__main__":
    run_deep(main)
