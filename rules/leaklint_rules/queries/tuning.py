"""Choices whose own scores are reported as the result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from leaklint.api import (
    ChoiceKind,
    Choose,
    Curve,
    CutKind,
    Extreme,
    Overlap,
    Prediction,
    Rows,
    Score,
    ScoreKind,
    Show,
    Site,
    Trace,
    Train,
    Varies,
    list_marks,
    overlap,
    positional,
    shares,
)
from leaklint_rules.queries.evaluations import first_of_each
from leaklint_rules.queries.parts import (
    Purpose,
    is_inner_part,
    is_same_test_part,
    is_whole_test_set,
    purpose_of,
    shown_at,
    stays_inside,
)
from leaklint_rules.queries.scores import Scores

_NO_SETTINGS = ("random_state", "n_jobs", "verbose")


@dataclass(frozen=True)
class Reported:
    """`score` is shown as the figure of something that was picked at `chosen_at`.

    `choose` is `None` where a person picked the winner of a `sweep` and typed it in.
    """

    chosen_at: Site
    choose: Choose | None
    score: Score
    show: Show
    log: Site | None = None
    sweep: Score | None = None

    @property
    def site(self) -> Site:
        return shown_at(self.show)

    @property
    def kind(self) -> ChoiceKind:
        return self.choose.kind if self.choose else ChoiceKind.SETTING

    @property
    def is_in_log(self) -> bool:
        """Whether it is shown while the training loop still runs."""
        rounds = self.choose.scores[0].rounds if self.choose else ()
        return bool(rounds) and rounds[0] in self.show.loops

    @property
    def related(self) -> tuple[tuple[Site, str], ...]:
        places = [(self.chosen_at, "the choice is made here")]
        watched = self.choose.scores[0] if self.choose else None
        if watched and watched.kind == ScoreKind.MONITORED and watched.site != self.chosen_at:
            places.append((watched.site, "the rows that choose are given here"))
        if self.score.site.statement not in (self.site.statement, self.chosen_at.statement):
            places.append((self.score.site, "the same rows are scored here"))
        if self.log and self.log.node is not self.site.node:
            each = "candidate" if self.choose and self.choose.search else "round"
            places.append((self.log, f"each {each}'s score is shown here"))
        split = self.score.split
        if split and split.site.statement not in {site.statement for site, _ in places}:
            places.append((split.site, "the rows are split here"))
        others = (place for place in places if place[0].node is not self.site.node)
        return tuple(first_of_each(others, lambda place: place[0].node))


def reported_choices(trace: Trace, kind: ChoiceKind) -> list[Reported]:
    return [figure for figure in trace.remember(_reported) if figure.kind == kind]


def _reported(trace: Trace) -> list[Reported]:
    found: dict[object, Reported] = {}
    chosen: set[Score] = set()
    settled: set[Score] = set()
    for choose in trace.all(Choose):
        # To take the best of the same scores again is no second choice.
        again = choose.kind == ChoiceKind.SETTING and settled.issuperset(choose.scores)
        if choose.site.node not in found and not again:
            figure = _best_figure(trace, choose)
            if figure is None or _confirmed(trace, figure, choose):
                continue
            listed = choose.scores[0].rounds or choose.search
            log = trace.shown(choose.scores[0]) if listed else None
            found[choose.site.node] = replace(figure, log=shown_at(log) if log else None)
        chosen.update(choose.scores)
        settled.update(choose.scores if choose.kind == ChoiceKind.SETTING else ())
    for figure in _retyped_winners(trace, chosen):
        found.setdefault(figure.chosen_at.node, figure)
    # A setting is chosen over whole runs, so it comes before the round that each run stopped at.
    figures = sorted(found.values(), key=lambda f: (f.kind != ChoiceKind.SETTING, f.is_in_log))
    return first_of_each(first_of_each(figures, _figure_at), _cause)


def _figure_at(figure: Reported) -> Hashable:
    """A threshold is picked for a finished model, so it is another mistake than one in training."""
    curve = figure.choose.scores[0].curve if figure.choose else None
    return figure.site.node, curve == Curve.THRESHOLDS


def _cause(figure: Reported) -> Hashable:
    """A training loop may keep several bests, and stop early, all by the same rows."""
    rounds = figure.choose.scores[0].rounds if figure.choose else ()
    if rounds and figure.kind == ChoiceKind.ROUND:
        return rounds[0].site.node
    return figure.chosen_at.node


def _best_figure(trace: Trace, choose: Choose) -> Reported | None:
    """The result after a training loop says more than the best so far in its log."""
    figures = _figures(trace, choose)
    first = next(figures, None)
    if first is None:
        return _test_score_in_log(trace, choose)
    if not first.is_in_log:
        return first
    return next((figure for figure in figures if not figure.is_in_log), first)


def _test_score_in_log(trace: Trace, choose: Choose) -> Reported | None:
    """Where the test rows pick the weights that are kept, the log holds the winner's result."""
    score = choose.scores[0]
    show = trace.shown(score)
    takes_effect = choose.stored or choose in score.train.settings
    is_test = purpose_of(trace, score) is Purpose.TEST or is_whole_test_set(score)
    if show and score.rounds and takes_effect and is_test:
        return Reported(choose.site, choose, score, show)
    return None


def _depends(score: Score, choose: Choose) -> bool:
    if choose in score.train.settings or choose in score.settings:
        return True
    # A later search overrides the settings that its model is given.
    later = score.kind != ScoreKind.SEARCH and score.train.order > choose.order
    return later and _is_retyped(score.train, choose)


def _is_retyped(train: Train, choose: Choose) -> bool:
    """Whether a model is given, as literals, values that a search chose among."""
    if not choose.grid or train.estimator != choose.scores[0].train.estimator:
        return False
    if train.model.key == choose.scores[0].train.model.key:
        return False
    typed = {name: value.value for name, value in train.params.items() if value.is_constant}
    given = [(typed[name], options) for name, options in choose.grid.items() if name in typed]
    from_grid = all(options is None or value in options for value, options in given)
    return from_grid and 2 * len(given) > len(choose.grid)


def _figures(trace: Trace, choose: Choose) -> Iterator[Reported]:
    # The lowest and the highest score together are a range, not a winner.
    index = trace.remember(Scores)
    ranged = set(Extreme) <= index.extremes[choose.scores]
    # The winner of a grid may be typed in again, with nothing else to link it to the search.
    for show in trace.all(Show) if choose.grid else index.shows[choose]:
        if show.order < choose.order:
            continue
        for score in list_marks(Score, show.marks):
            # As the accuracy is, where the loss on the same rows picks the round.
            beside = _in_same_rounds(score, choose) and _of_one_evaluation(score, choose.scores[0])
            winning = (beside or score in choose.scores) and choose in show.marks and not ranged
            logged = score.kind == ScoreKind.MONITORED or _in_same_rounds(score, choose)
            again = not logged and _depends(score, choose)
            if stays_inside(score.split, show):
                continue
            if winning or (again and _is_a_test(score) and shares(score.rows, choose.rows)):
                yield Reported(choose.site, choose, score, show)
                break


def retests(trace: Trace, figure: Reported) -> Score | None:
    """A new score of the winner, if the code ends on that and not on the best candidate's."""
    found = list(_figures(trace, figure.choose)) if figure.choose else []
    last = found[-1].score if found else None
    return last if figure.choose and last not in figure.choose.scores else None


def ends_on_best_candidate(trace: Trace) -> int:
    """How many sweeps are not reported, though their best candidate's score is the last shown."""
    reported = {s for f in trace.remember(_reported) if f.choose for s in f.choose.scores}
    scored = [(show, list_marks(Score, show.marks)) for show in trace.all(Show)]
    found = set()
    for choose in trace.all(Choose):
        if choose.search or choose.kind != ChoiceKind.SETTING or choose.scores[0] in reported:
            continue
        for show, scores in scored:
            if scores and not set(choose.scores).issuperset(scores):
                found.discard(choose.site.node)
            elif scores and choose in show.marks:
                found.add(choose.site.node)
    return len(found)


def _in_same_rounds(score: Score, choose: Choose) -> bool:
    """Whether a score is worked out in each of the rounds that are chosen between."""
    rounds = choose.scores[0].rounds if choose.kind == ChoiceKind.ROUND else ()
    return bool(rounds) and rounds[0] in score.loops


def _of_one_evaluation(a: Score, b: Score) -> bool:
    """Equal rows are not enough: where their flow was lost, two parts may look the same."""
    depth = len(b.rounds[0].site.callers)
    first, second = (score.site.callers[::-1][depth : depth + 1] for score in (a, b))
    return a.rows == b.rows and first == second


def _is_a_test(score: Score) -> bool:
    """A search that was refitted on all rows still treats the test part as a test."""
    if score.held_out:
        return True
    extra = score.rows.sides - score.train.rows.sides
    return any(
        side.number == 1 and side.cut.kind in (CutKind.RANDOM, CutKind.POSITION) for side in extra
    )


def untouched(
    trace: Trace, rows: Rows, after: int, choose: Choose | None = None
) -> Iterator[Score]:
    """Scores on other rows than these, for the same task."""
    for score in trace.remember(Scores).apart_from(rows):
        if score.order > after and _vouches(trace, score, choose):
            yield score


def _vouches(trace: Trace, score: Score, choose: Choose | None) -> bool:
    if choose is not None and _in_same_rounds(score, choose):
        return not _trained_candidates(score.rows, choose) and _tests_each_round(
            trace, score, choose
        )
    if choose is not None and is_same_test_part(score, choose.scores[0]):
        return False
    if choose is None or _depends(score, choose):
        return True
    if _is_spent(trace, score, choose) or _trained_candidates(score.rows, choose):
        return False
    # `min` gives the best score and `idxmin` its round: both are one choice.
    if any(other.scores == choose.scores for other in list_marks(Choose, score.train.settings)):
        return True
    # What stored weights were trained on is not known, so they may be the winner's.
    stored = score.train.stored or choose.scores[0].train.stored
    by_hand = choose.kind == ChoiceKind.ROUND and choose.scores[0].rounds
    # A log may say "test" of a part of the training file, though a real test set follows.
    outranks = is_whole_test_set(score) and _is_drawn_from_training(choose.scores[0])
    if (stored or by_hand) and not outranks and purpose_of(trace, choose.scores[0]) is Purpose.TEST:
        return False
    same_task = stored or any(
        score.train.rows.sources & s.train.rows.sources for s in choose.scores
    )
    if choose.kind == ChoiceKind.SETTING:
        return same_task
    # A test of another kind of model says nothing of the one that was stopped early.
    same_kind = stored or any(score.train.estimator == s.train.estimator for s in choose.scores)
    return same_task and same_kind and score.order > choose.order


def _is_drawn_from_training(score: Score) -> bool:
    return score.split is not None and score.rows.sources <= score.train.rows.sources


def _is_spent(trace: Trace, score: Score, choose: Choose) -> bool:
    """Whether the rows made an earlier choice, or have the same code choose for them too."""
    index = trace.remember(Scores)
    if score.order < choose.order and score in index.spent:
        return True
    earlier = (other for other in index.choices_by[score.rows] if other.order < choose.order)
    if score.order < choose.order and any(earlier):
        return True
    return any(shares(score.rows, rows) for rows in index.rows_chosen_by_at[choose.site.node])


def _tests_each_round(trace: Trace, score: Score, choose: Choose) -> bool:
    """Two parts are scored in each round, and one chooses. The other is a test if it is meant so.

    It is kept for the chosen round, or a reader looks it up in the log. A validation part that
    only watches while the test rows choose is none.
    """
    chooser = choose.scores[0]
    winners = [show for show in trace.remember(Scores).shows[choose] if choose in show.marks]
    own = next((show for show in reversed(winners) if chooser in show.marks), None)
    choosing, other = purpose_of(trace, chooser, own), purpose_of(trace, score)
    if choosing is Purpose.TEST and own and not is_inner_part(chooser, score):
        # Its own best is a result too, whatever else is tested beside it.
        return False
    if choosing is Purpose.VALIDATION or other is Purpose.TEST or is_inner_part(chooser, score):
        return True
    if choosing is Purpose.TEST or other is Purpose.VALIDATION:
        return False
    kept = any(score in show.marks for show in winners)
    return kept or not is_inner_part(score, chooser)


def _trained_candidates(rows: Rows, choose: Choose) -> bool:
    """Folds of the training part are no test of a choice that was made on the test part."""
    return any(shares(rows, score.train.rows) for score in choose.scores)


def _predicts_a_test_part(trace: Trace, choose: Choose) -> bool:
    """A metric that is written by hand may not be recognised, so the prediction must do."""
    return any(
        _is_test_part(rows, trained, choose) and any(_follows(p, choose) for p in predictions)
        for (trained, rows), predictions in trace.remember(Scores).predictions.items()
        if predictions[-1].order > choose.order
    )


def _follows(prediction: Prediction, choose: Choose) -> bool:
    if choose.kind == ChoiceKind.ROUND:
        rounds = choose.scores[0].rounds
        settings = prediction.settings | (prediction.train.settings if prediction.train else set())
        if choose not in settings or (rounds and rounds[0] in prediction.loops):
            return False
    return prediction.order > choose.order


def _is_test_part(rows: Rows, trained: Rows, choose: Choose) -> bool:
    if not rows.sources & choose.rows.sources:
        return False
    # Rows that were picked by a missing label are a competition's test file, not a test part.
    if all(side.cut.kind == CutKind.CONDITION for side in rows.sides - choose.rows.sides):
        return False
    apart = overlap(rows, choose.rows) is Overlap.NO and not shares(rows, trained)
    return apart and not _trained_candidates(rows, choose)


def _may_be_tested_out_of_sight(trace: Trace, figure: Reported, choose: Choose) -> bool:
    for (trained, rows), predictions in trace.remember(Scores).predictions.items():
        unseen = any(p.handed_over and _follows(p, choose) for p in predictions)
        if unseen and not (shares(rows, choose.rows) or shares(rows, trained)):
            return True
    if choose.kind != ChoiceKind.ROUND or not choose.scores[0].rounds:
        return False
    if is_whole_test_set(choose.scores[0]):
        return False
    # Validation is what such rows are for, unless their best score is put forward as the result.
    later = (score for score in trace.all(Score) if score.order > choose.order)
    unseen = choose.loaded_elsewhere and all(trace.is_own(score.site) for score in later)
    shows = (figure.show, None) if unseen else (figure.show,)
    validates = any(purpose_of(trace, choose.scores[0], s) is Purpose.VALIDATION for s in shows)
    return validates and (figure.is_in_log or unseen)


def _confirmed(trace: Trace, figure: Reported, choose: Choose) -> bool:
    """Whether rows that played no part in the choice are scored too."""
    if choose.handed_over or any(untouched(trace, choose.rows, 0, choose)):
        return True
    if _predicts_a_test_part(trace, choose) or _may_be_tested_out_of_sight(trace, figure, choose):
        return True
    return choose.search is not None and _is_cross_validated(trace, choose)


def _is_cross_validated(trace: Trace, search: Choose) -> bool:
    """Cross-validating such a search scores its whole procedure on untouched rows."""
    return _task_of(search) in trace.remember(_cross_validated_tasks)


def _task_of(search: Choose) -> Hashable:
    return search.scores[0].train.estimator, frozenset(search.rows.sources)


def _cross_validated_tasks(trace: Trace) -> set[Hashable]:
    folds = [score for score in trace.all(Score) if score.kind == ScoreKind.FOLDS]
    return {
        _task_of(other)
        for other in trace.all(Choose)
        if other.search is not None
        and any(_depends(score, other) and not shares(score.rows, other.rows) for score in folds)
    }


def _retyped_winners(trace: Trace, already: set[Score]) -> Iterator[Reported]:
    """A sweep of a setting, and then the same kind of model with that setting as a literal."""
    scores = [
        score for score in trace.all(Score) if score.held_out and score.kind != ScoreKind.SEARCH
    ]
    unswept: defaultdict[str, list[Score]] = defaultdict(list)
    for score in scores:
        if not (score.varies or score.curve in (Curve.SETTINGS, Curve.SIZES)):
            unswept[score.train.estimator].append(score)
    for sweep in scores:
        if sweep in already or not sweep.varies or not trace.shown(sweep):
            continue
        swept = {
            name: loop
            for name, value in sweep.train.params.items()
            for loop in list_marks(Varies, value.marks)
            if loop in sweep.varies
        }
        for score in unswept[sweep.train.estimator] if swept else ():
            show = trace.shown(score)
            if show and score.order > sweep.order and (name := _retyped(score, sweep, swept)):
                others = untouched(trace, sweep.graded_rows, sweep.order)
                if all(shares(other.rows, sweep.train.rows) for other in others):
                    yield Reported(swept[name].site, None, score, show, sweep=sweep)
                break


def _differs_otherwise(later: Train, swept: Train) -> bool:
    """A model that changes a setting which the sweep kept fixed is another experiment."""
    return any(
        fixed.is_constant and typed.is_constant and fixed.value != typed.value
        for name, fixed in swept.params.items()
        if name not in _NO_SETTINGS and not list_marks(Varies, fixed.marks)
        if (typed := later.params.get(name))
    )


def _retyped(score: Score, sweep: Score, swept: dict[str, Varies]) -> str | None:
    if not shares(score.rows, sweep.graded_rows):
        return None
    params = score.train.params
    if _differs_otherwise(score.train, sweep.train):
        return None
    for name, loop in swept.items():
        # The first argument may be given by position in one place and by name in the other.
        value = params.get(name) or (params.get(positional(0)) if len(params) == 1 else None)
        if name == positional(0) and value is None and len(params) == 1:
            value = next(iter(params.values()))
        if not (value and value.is_constant) or list_marks(Varies, value.marks):
            continue
        # A number may lie between those that were tried, which a seed or a word cannot.
        exact = name == "random_state" or not isinstance(value.value, int | float)
        if not exact or value.value in (loop.options or (value.value,)):
            return name
    return None
