"""Python 2, respelled so that it parses with every column in place."""

from __future__ import annotations

import ast
import re

from leaklint.source.syntax.nodes import STRING, call, end_of, placed, start_of

# `print x` becomes the tuple `_p2_, x`, which needs no closing bracket, and then a call.
_STAND_INS = {"print": "_p2_", "exec": "_e_"}
_KEYWORDS = {stand_in: word for word, stand_in in _STAND_INS.items()}
_OPERAND = r"""[ \t]*['"`{~]|[ \t]+(?:\\\n|\.\d|(?!(?:if|else|for|in|is|and|or)\b)\w|[-+\[](?!=))"""
_FORMS = re.compile(
    rf"(?P<raw>\b[uU][rR]{STRING})|{STRING}|#.*"
    rf"|(?P<lead>(?:\A|[:;])[ \t\f]*+)(?P<word>print|exec)(?={_OPERAND})"
    r"|(?P<unequal><>)"
    r"|(?<![\w.])(?<![eE][-+])(?P<number>(?:0[xX][0-9a-fA-F]+|\d+)[lL]|0+[1-7][0-7]{0,20})(?![\w.])"
    r"|(?P<quoted>`[^`\n]+`)"
    r"|(?P<raised>\braise[ \t]+[\w.]+[ \t]*,)"
)
_AMBIGUOUS = re.compile(r"print[ \t]*>>"), re.compile(r"except [^:\n]{1,200},")


def needs_restoring(code: str) -> bool:
    """Whether there may be Python 2 that parses unchanged, but as something else."""
    # Two patterns that each begin with plain text are searched for much faster than one.
    return any(pattern.search(code) for pattern in _AMBIGUOUS)


def respell(line: str) -> str:
    """A logical line, changed only where it cannot be Python 3."""
    return _FORMS.sub(_respelled, line)


def _respelled(match: re.Match[str]) -> str:
    text = match[0]
    match match.lastgroup:
        case "raw":
            return f"{text[1:]} " if "\n" not in text else text[1:]
        case "word":
            return f"{match['lead']}{_STAND_INS[match['word']]},"
        case "unequal":
            return "!="
        case "number":
            digits = text.rstrip("lL")
            octal = re.fullmatch("0[0-7]{1,40}", digits)
            return (str(int(digits, 8)) if octal else digits).ljust(len(text))
        case "quoted":
            return f"({text[1:-1]})"
        case "raised":
            return f"{text[:-1]};"
    return text


def restore(statement: ast.stmt) -> None:
    """Give a statement that parsed as a tuple the meaning that it had in Python 2."""
    match statement:
        case ast.Expr(ast.Tuple([ast.Name(name), *values])) if name in _KEYWORDS:
            statement.value = _call(_KEYWORDS[name], values, statement)
        case ast.Expr(ast.Tuple([ast.BinOp(ast.Name("print"), ast.RShift(), file), *values])):
            statement.value = printed = _call("print", values, statement)
            printed.keywords.append(placed(ast.keyword("file", file), start_of(file), end_of(file)))
        case ast.Try():
            for handler in statement.handlers:
                match handler.type:
                    # Python 3.14 reads `except A, B` as two classes, and those have capitals.
                    case ast.Tuple([caught, ast.Name(name)]) as pair if (
                        start_of(pair) == start_of(caught) and not name[0].isupper()
                    ):
                        handler.type, handler.name = caught, name


def _call(word: str, values: list[ast.expr], statement: ast.stmt) -> ast.Call:
    line, column = start = start_of(statement)
    lowered = call(word, values, start, end_of(statement))
    placed(lowered.func, start, (line, column + len(word)))
    return lowered
