"""Counts the training programs that leaklint follows from their rows to a held-out score."""

from __future__ import annotations

import re
import statistics
from pathlib import Path

from checkouts import check, checkout, common_options, leaklint, read_records

_FIT = re.compile(r"  fit: `(.*?)`")
_SCORE = re.compile(r"  score: held-out score of `(.*?)`")


def is_traced(listing: str) -> bool:
    """Whether the facts of a program show a model that is fitted, and scored on other rows."""
    return not set(_FIT.findall(listing)).isdisjoint(_SCORE.findall(listing))


def main() -> None:
    parser = common_options(__doc__)
    parser.add_argument("--programs", type=Path, default=Path(__file__).with_name("programs.jsonl"))
    parser.add_argument("--listing", default="trace --facts", help="the command that lists facts")
    options = parser.parse_args()
    listing = options.listing.split()

    shares, total, found, admitted, errors = [], 0, 0, 0, 0
    for record in read_records(options.programs):
        repo, programs = record["repo"], record["programs"]
        folder = checkout(options, repo, record["commit"])
        listings = {path: leaklint(options, folder, *listing, path) for path in programs}
        report = check(options, folder)
        named = {entry["path"] for entry in report.get("untraced", ())}
        lost = [path for path in programs if not is_traced(listings[path] or "")]
        shares.append(1 - len(lost) / len(programs))
        total += len(programs)
        found += len(programs) - len(lost)
        admitted += len(named.intersection(lost))
        errors += len(report["errors"])
        if options.show:
            for path in lost:
                print(f"{'admitted' if path in named else 'lost':10}{repo} {path}", flush=True)
            for error in report["errors"]:
                print(f"{'error':10}{repo} {error['path']}: {error['message']}", flush=True)
    print(f"programs traced to a score: {found} of {total} ({found / total:.0%})")
    print(f"mean share in a repository: {statistics.mean(shares):.0%}")
    print(f"other programs that are listed as untraced: {admitted} of {total - found}")
    print(f"errors and time-outs: {errors}")


if __name__ == "__main__":
    main()
