"""Writes docs/rules/ from the rules' own pages: `python docs/generate_rules.py`."""

from __future__ import annotations

from pathlib import Path

from leaklint.ruleset import registry

FOLDER = Path(__file__).with_name("rules")

INDEX = """\
# Rules

`leaklint rule CODE` prints the same pages. *Held-out rows* are labelled rows that a model is scored
on: a test or validation part, or the validation folds of a cross-validation. The severity below is
the usual one; a page says where a finding's differs. Rules that are off by default are turned on
with `--extend-select`, such as `--extend-select LL5` for all the advice.

| code | name | finds | severity | default |
| --- | --- | --- | --- | --- |
"""


def pages() -> dict[str, str]:
    found = {"README.md": INDEX}
    for rule in sorted(registry.rules(), key=lambda rule: rule.code):
        if rule.code.startswith("LL"):
            found[f"{rule.code}.md"] = f"# {rule.code} {rule.name}\n\n{rule.page.strip()}\n"
            found["README.md"] += (
                f"| [{rule.code}]({rule.code}.md) | `{rule.name}` | {rule.summary} "
                f"| {rule.severity} | {'on' if rule.default else 'off'} |\n"
            )
    return found


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
