"""The picture of the rows for an open file, as a page that an editor can show beside it."""

from __future__ import annotations

from functools import partial

from leaklint import paths
from leaklint.check.lint import lint_document
from leaklint.editor.callers import lint_callers
from leaklint.editor.review import Review
from leaklint.editor.status import status_of
from leaklint.report.picture.model import Picture
from leaklint.report.picture.text import short_place
from leaklint.report.templating import template


def picture_page(review: Review) -> str:
    """Call it inside `run_deep`."""
    home = paths.shown(review.path)
    return template("editor_picture.html").render(
        home=home,
        status=status_of(review).message,
        programs=_pictures(review),
        name=partial(short_place, home=home),
    )


def _pictures(review: Review) -> dict[str, list[Picture]]:
    """By program: a helper or a preparation script is drawn as part of those that reach it."""
    if review.project is None or not review.drafts:
        return {}
    document, project = review.document, review.project
    own = lint_document(document, project.settings, fixes=False, pictures=True)
    callers = lint_callers(document, review.callers, project, pictures=True)
    drawn = {
        paths.shown(path): pictures
        for path, outcome in {review.path: own, **callers}.items()
        if (pictures := [picture for picture in outcome.pictures if not picture.borrowed])
    }
    return drawn or ({paths.shown(review.path): list(own.pictures)} if own.pictures else {})
