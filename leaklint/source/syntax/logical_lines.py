"""Where a logical line ends, in code that may be broken anywhere."""

from __future__ import annotations

import keyword
import re

from leaklint.source.syntax.nodes import STRING

_TOKEN = re.compile(rf"{STRING}|#.*|\\\n|[()\[\]{{}}\n]")
_NEXT_LINE = re.compile(r"(?P<indent>[ \t\f]*+)(?![\n#)\]}]|\Z)(?P<word>[^\W\d]\w*+(?!['\"]))?")
_LAST_WORD = re.compile(r"\w*\Z")
_STATEMENT_WORDS = frozenset(
    {"assert", "break", "class", "continue", "def", "del", "elif", "except", "finally", "global"}
    | {"nonlocal", "import", "pass", "raise", "return", "try", "while", "with"}
)
_JOINING_WORDS = frozenset(keyword.kwlist) - {"True", "False", "None"}


def width(indent: str) -> int:
    return len(indent.rpartition("\f")[2].expandtabs(8))


class Scanner:
    """Finds the ends of the logical lines of a text that ends in a newline, from first to last."""

    def __init__(self, text: str) -> None:
        self._text = text
        # Text before this offset was searched in vain for a closing bracket. Searching it again
        # for each further bracket that is left open would take quadratic time.
        self._searched = 0

    def end(self, start: int, indent: int) -> int:
        """The offset after the last token of the logical line that begins at `start`.

        A bracket that is never closed reaches up to the next line that is indented no further.
        """
        text = self._text
        depth = 0
        end = scanned = start
        cut = None
        for match in _TOKEN.finditer(text, start):
            if between := text[scanned : match.start()].rstrip(" \t\f"):
                end = scanned + len(between)
            scanned = match.end()
            token = match[0]
            if token != "\n":
                depth += (token in "([{") - (token in ")]}")
                end = end if token[0] in "#\\" else scanned
            elif depth <= 0:
                return end
            elif following := _NEXT_LINE.match(text, scanned):
                outdented = width(following["indent"]) <= indent
                if outdented and cut is None:
                    cut = end
                if following["word"] in _STATEMENT_WORDS or (
                    outdented and (start < self._searched or self._abuts(end, following["word"]))
                ):
                    break
        self._searched = max(self._searched, scanned)
        return min(end if cut is None else cut, len(text) - 1)

    def _abuts(self, end: int, word: str | None) -> bool:
        """Whether `word` would follow an operand directly, as it does in no expression."""
        if word is None or word in _JOINING_WORDS:
            return False
        tail = self._text[max(end - 10, 0) : end]
        last = _LAST_WORD.search(tail)
        return tail[-1] in ")]}'\"" or bool(last and last[0] and last[0] not in _JOINING_WORDS)
