"""Builds a function or a class from statements that stood elsewhere, at another indentation.

libcst moves each statement with its comments and continuation lines, and leaves strings alone.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from leaklint.rewrite.declined import Declined


def definition(header: str, blocks: Sequence[str], margin: str, indent: str) -> str:
    """The text of `header` with `blocks` as its body. A block may begin with an empty line."""
    import libcst as cst

    def statements_of(text: str) -> Sequence[cst.BaseStatement]:
        code = next(line for line in text.split("\n") if line.strip()[:1] not in ("", "#"))
        try:
            if not code[0].isspace():
                # Comments at the very top would belong to the module.
                return cst.parse_module(f"pass\n{text}\n").body[1:]
            outer = cst.ensure_type(cst.parse_statement(f"if 1:\n{text}\n"), cst.If)
        except cst.ParserSyntaxError:
            raise Declined("a statement that would have to move holds a magic") from None
        return cst.ensure_type(outer.body, cst.IndentedBlock).body

    body = [statement for text in blocks for statement in statements_of(text)]
    made = cst.parse_statement(f"{header} pass\n").with_changes(body=cst.IndentedBlock(body))
    around = cst.If(cst.Integer("1"), cst.IndentedBlock([made], indent=margin or None))
    code = cst.Module([around if margin else made], default_indent=indent).code
    code = re.sub(r"(?m)^[ \t]+\n(?=[ \t]*(def |@))", "\n", code)
    return code.partition("\n")[2] if margin else code
