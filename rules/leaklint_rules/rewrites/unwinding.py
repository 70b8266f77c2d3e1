"""Takes a chain's stages off the way to its uses, so that they are handed the raw table."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from leaklint.api import Marks, Timing, list_marks
from leaklint.rewrite import (
    Declined,
    Mention,
    Patch,
    Program,
    Statement,
    column_names,
    keyword,
    last_name,
    root_name,
    same_code,
    strings,
)
from leaklint_rules.rewrites import lineage
from leaklint_rules.rewrites.chain import Chain, Use
from leaklint_rules.rewrites.readers import dropped_columns, is_glance, leaves_alone, selected_from
from leaklint_rules.rewrites.stages import STRATEGIES, Stage


@dataclass(frozen=True)
class Raw:
    """The comments that went with a chain, and the column in which each encoding finds its keys."""

    comments: tuple[str, ...]
    renamed: dict[Stage, str]


def blocking(chain: Chain, uses: Sequence[Use]) -> list[Mention]:
    """The readers of a chain's tables, but for glances that would work as well on the raw table."""
    program = chain.program
    surviving = set()
    if chain.on_whole:
        inputs = [chain.on_whole[0].stage.source, chain.sampler and chain.sampler.target]
        surviving = {node.id for node in inputs if isinstance(node, ast.Name)}
    keeps_type = all(stage.kind in ("sampler", "fill") for stage in chain.stages)

    def harmless(reader: Mention) -> bool:
        if reader.name not in surviving:
            return False
        labels = chain.sampler is not None and last_name(chain.sampler.target) == reader.name
        if labels or (keeps_type and chain.sampler):
            statement = reader.statement.node
            shown = last_name(statement.value) if isinstance(statement, ast.Expr) else ""
            outer = map(last_name, program.ancestors(reader.node))
            counts = all(name in (*_COUNTS, "shape", "") for name in outer)
            return counts and shown in (*_COUNTS, "shape", reader.name)
        labelled = isinstance(program.parent(reader.node), ast.Attribute)
        shape = last_name(program.parent(reader.node)) == "shape"
        return is_glance(program, reader.node) and (keeps_type or shape or not labelled)

    return [reader for reader in chain.table_readers(uses) if not harmless(reader)]


_COUNTS = ("print", "display", "format", "value_counts", "Counter", "len", "countplot", "head")


def remove(patch: Patch, chain: Chain, uses: Sequence[Use]) -> Raw:
    """Delete the chain's statements, and hand its input to the uses."""
    gone = list(chain.statements)
    renamed = {}
    for link in chain.on_columns:
        if link.stage.kind == "encoding":
            statement = patch.program.statement(link.stage.node)
            renamed[link.stage] = _unencode(patch, chain, link.stage, statement)
            if renamed[link.stage] != link.stage.category:
                gone.remove(statement)
    if chain.on_whole and uses:
        first = chain.on_whole[0].stage
        table = _hand_over(patch, first.source, uses, gone, reuse=chain.sampler is None)
        labels = None
        if chain.sampler and chain.sampler.target:
            labels = _hand_over(patch, chain.sampler.target, uses, gone, reuse=False)
        _pass(patch, uses, table, labels)
    comments: list[str] = []
    working = {patch.program.statement(stage.node) for stage in chain.stages}
    working.update(helper for stage in chain.stages for helper in stage.helpers)
    for statement in gone:
        comments += patch.remove(statement, with_comments=statement in working)
    return Raw(tuple(comments), renamed)


def _hand_over(
    patch: Patch, source: ast.expr, uses: Sequence[Use], gone: list[Statement], *, reuse: bool
) -> str:
    """The text that stands for `source` at the uses, once the statements in `gone` are."""
    program, text = patch.program, patch.code(source)
    home = program.statement(source)
    stable = all(_is_visible(patch, source, use, gone) for use in uses)
    if stable and (isinstance(source, ast.Name) or home not in gone):
        return text
    target = home.node.targets[0] if isinstance(home.node, ast.Assign) else None
    if reuse and isinstance(target, ast.Name) and isinstance(home.node, ast.Assign):
        # A name such as `X` or `features` suits the raw table as well as the prepared one.
        same = all(same_code(use.table, target) for use in uses)
        if same and "_" not in target.id and not isinstance(source, ast.Name):
            patch.replace(home.node.value, text)
            gone.remove(home)
            return target.id
    if stable and len(uses) == 1 and patch.fits(uses[0].table, text):
        return text
    return _keep_as(patch, source, home, uses, text)


def _is_visible(patch: Patch, node: ast.expr, use: Use, without: Sequence[Statement]) -> bool:
    program = patch.program
    inner, outer = program.statement(use.call).scope, use.at.scope
    shadowed = any(inner.home_of(n.id) is not outer.home_of(n.id) for n in program.free_names(node))
    return not shadowed and program.means_the_same(node, use.at, without)


def _keep_as(
    patch: Patch, source: ast.expr, home: Statement, uses: Sequence[Use], text: str
) -> str:
    """Give the raw table a name of its own, just before `home`."""
    if not all(home.precedes(use.at) for use in uses):
        raise Declined("the raw table is out of reach where the rows are split")
    named = source if isinstance(source, ast.Name) else root_name(uses[0].table)
    name = patch.fresh(f"{named.id if named else 'X'}_raw")
    patch.insert_before(home, f"{name} = {text}")
    return name


def _pass(patch: Patch, uses: Sequence[Use], table: str, labels: str | None) -> None:
    for use in uses:
        stratify = keyword(use.call, "stratify")
        changes = [(use.table, table)]
        if labels and use.target:
            changes.append((use.target, labels))
            if stratify and same_code(stratify.value, use.target):
                changes.append((stratify.value, labels))
        for node, text in changes:
            if patch.code(node) != text:
                patch.replace(node, text)


def bypass(patch: Patch, chain: Chain, uses: Sequence[Use]) -> Raw:
    """Leave the chain to the other code that needs it, and hand its input to the uses."""
    program = patch.program
    if chain.on_columns:
        return _bypass_columns(patch, chain, uses)
    sources = [chain.stages[0].source]
    sources += [chain.sampler.target] if chain.sampler and chain.sampler.target else []
    texts = [
        patch.code(source)
        if all(_is_visible(patch, source, use, ()) for use in uses)
        and (isinstance(source, ast.Name) or len(patch.code(source)) < 40)
        else _keep_as(patch, source, program.statement(source), uses, patch.code(source))
        for source in sources
    ]
    _pass(patch, uses, texts[0], texts[1] if len(texts) > 1 else None)
    return Raw((), {})


def _bypass_columns(patch: Patch, chain: Chain, uses: Sequence[Use]) -> Raw:
    """Set the raw columns aside, and put them back into a copy of the table for the uses."""
    program, stages = patch.program, [link.stage for link in chain.on_columns]
    table, start = stages[0].source, chain.statements[0]
    base = chain.on_whole[0].stage.source if chain.on_whole else uses[0].table
    # Each column that a stage overwrites, and the one that holds its raw values.
    origins = {name: s.category or name for s in reversed(stages) for name in s.names or ()}
    place = _place_for_copy(program, chain, uses, [*origins, *origins.values()])
    plain = all(stage.names and same_code(stage.source, table) for stage in stages)
    # Rows are put back by their labels, which a filter may leave ambiguous.
    filters = lineage.row_changes(program, base) != lineage.row_changes(program, table)
    whole = all(fact.data.rows == uses[0].features.rows for fact in stages[0].facts)
    if (
        filters
        or not whole
        or chain.sampler
        or not (place and plain)
        or len(set(origins.values())) < len(origins)
    ):
        raise Declined(f"other code needs `{patch.code(table)}` as it is after this step")
    learned = {fact for stage in stages for fact in stage.facts}
    for name, marks in _columns_of(program, base).items():
        if name not in origins and not learned.isdisjoint(marks):
            raise Declined("another feature is made from its result before the rows are split")
    stored, read = (", ".join(map(patch.quoted, names)) for names in (origins, origins.values()))
    root = root_name(base)
    aside, raw = patch.fresh("raw_columns"), patch.fresh(f"{root.id if root else 'X'}_raw")
    patch.insert_before(start, f"{aside} = {patch.code(table)}[[{read}]].copy()")
    copy = f"{raw} = {patch.operand(base)}.copy()"
    patch.insert_before(place, copy, f"{raw}[[{stored}]] = {aside}")
    _pass(patch, uses, raw, None)
    return Raw((), {})


def _columns_of(program: Program, node: ast.expr) -> dict[str, Marks]:
    """The named columns of a table, or of a selection from one."""
    inner = selected_from(program, node)
    if inner is None:
        table = program.table(node)
        return dict(table.columns) if table else {}
    picked = column_names(program, node.slice) if isinstance(node, ast.Subscript) else None
    gone = dropped_columns(program, node) if isinstance(node, ast.Call) else None
    return {
        name: marks
        for name, marks in _columns_of(program, inner).items()
        if (picked is None or name in picked) and name not in (gone or ())
    }


def _place_for_copy(
    program: Program, chain: Chain, uses: Sequence[Use], columns: Sequence[str]
) -> Statement | None:
    """A statement before all uses, if nothing but the chain has changed `columns` by then."""
    start = chain.statements[0]
    first = min((use.at for use in uses), key=lambda statement: statement.number)
    tables = [chain.on_whole[0].stage.source] if chain.on_whole else [use.table for use in uses]
    inner = program.statement(tables[0]) if chain.on_whole else first
    place = next((s for s in program.statements if s.holds(inner) and s.arms == start.arms), inner)
    changes = (c for b in chain.links[0].holders for c in program.changes(b.name, start, first))
    untouched = all(chain.owns(c) or leaves_alone(program, c.node, columns) for c in changes)
    reached = all(
        use.at is program.statement(use.call) and (place.holds(use.at) or place.precedes(use.at))
        for use in uses
    )
    alike = all(program.means_the_same(t, place) and same_code(t, tables[0]) for t in tables)
    return place if untouched and reached and alike and start.precedes(place) else None


def _unencode(patch: Patch, chain: Chain, stage: Stage, statement: Statement) -> str:
    """Let the raw categories reach the uses. Returns the column that they arrive in."""
    assert stage.names and isinstance(statement.node, ast.Assign)
    stored, category = stage.names[0], stage.category
    if stored == category:
        return category
    link = next(link for link in chain.links if link.stage is stage)
    if len(link.selections) == 1 and isinstance(link.selections[0], ast.Subscript):
        program = patch.program
        listed = program.resolve(link.selections[0].slice)
        picked = strings(listed) or []
        later = program.statement(link.selections[0])
        changed = [
            c
            for c in program.changes(patch.code(stage.source), statement, later)
            if not chain.owns(c)
        ]
        written_here = listed is link.selections[0].slice
        if isinstance(listed, ast.List) and written_here and category not in picked and not changed:
            patch.replace(listed.elts[picked.index(stored)], patch.quoted(category))
            return category
    patch.replace(statement.node.value, f"{patch.code(stage.source)}[{patch.quoted(category)}]")
    patch.insert_before(
        statement,
        "# Raw categories for now: they are encoded after the split.",
        above_comments=False,
    )
    return stored


def column_list(patch: Patch, stage: Stage, raw: Raw, at: Statement) -> str:
    """The text of a list of the columns that a stage works on."""
    assert stage.columns
    if stage in raw.renamed:
        return f"[{patch.quoted(raw.renamed[stage])}]"
    listed = isinstance(stage.columns, ast.Name | ast.List) and not is_one_column(patch, stage)
    tupled = isinstance(patch.program.resolve(stage.columns), ast.Tuple)
    if listed and not tupled and patch.program.means_the_same(stage.columns, at):
        return patch.code(stage.columns)
    if stage.names is None:
        raise Declined("it is not known which columns the step works on")
    return f"[{', '.join(map(patch.quoted, stage.names))}]"


def is_one_column(patch: Patch, stage: Stage) -> bool:
    """Whether a stage names its column by a plain string, and not by a list."""
    listed = isinstance(stage.node, ast.For) or isinstance(stage.columns, ast.List)
    return not listed and stage.names is not None and len(stage.names) == 1


def estimator(patch: Patch, stage: Stage, use: Use, at: Statement) -> str:
    """The text of a stage's step, or of a new one that does the same."""
    if stage.step:
        return patch.code(stage.step)
    setting = ""
    if stage.kind == "fill":
        setting = f"strategy={patch.quoted(STRATEGIES[stage.statistic])}"
    elif stage.kind == "formula" and isinstance(stage.node, ast.Call):
        setting = ", ".join(map(patch.code, stage.node.keywords))
    elif stage.kind == "encoding":
        split, score = use.evaluation.split, use.evaluation.score
        if (split and (split.temporal or split.keeps_groups)) or list_marks(
            Timing, use.features.history
        ):
            patch.doubt(
                "`TargetEncoder` makes inner folds of its own, which ignore time and groups"
            )
        if score is None:
            raise Declined("no model is in sight that tells whether the target is a class")
        # Left to itself, it takes a target of whole numbers for many classes.
        kind = "binary" if score.train.classifier else "continuous"
        setting = f"target_type={patch.quoted(kind)}"
    return f"{patch.imported(stage.made, at)}({setting})"
