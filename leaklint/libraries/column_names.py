"""What the name of a column suggests about its meaning."""

from __future__ import annotations

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

_MOMENT = frozenset(["date", "dates", "datetime", "timestamp", "ds", "dt", "ts", "fecha", "datum"])
_PERIOD = frozenset(["time", "day", "week", "month", "period"])
_ATTRIBUTE = re.compile(
    r"birth|dob|born|releas|premier|open|found|establish|built|construct|renovat|manufactur|join|"
    r"hire|signup|regist|enrol|member|since|expir|matur|due|death|customer|account|earliest|last|"
    r"licen|cancel|launch|added|first(?!_?day)",
    re.IGNORECASE,
)
_CALENDAR = re.compile(
    r"holiday|weekend|weekday|work(ing)?_?day|business_?day|day_?(type|name)|"
    r"day_?of_?(week|year|month)|calendar|^(is_?)?(year|month|day|hour)$",
    re.IGNORECASE,
)
_ENTITY = frozenset(["patient", "subject", "participant", "user", "speaker", "person", "student"])
_ENTITY_WITH_ID = frozenset(["customer", "client", "member", "visitor", "player", "employee"])
_ITEM = frozenset(["item", "movie", "film", "song", "track", "book", "anime", "recipe"])
_IDENTIFIER = frozenset(["id", "no", "nbr", "number", "key", "code", "uid"])


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def is_date(name: str) -> bool:
    words = _words(name)
    if any(word in _MOMENT or (word.endswith("date") and "date" not in word[:6]) for word in words):
        return not any(word in ("candidate", "validate", "mandate") for word in words)
    return words[-1:] == ["at"] or (
        bool(words) and all(w in _PERIOD | {"of", "first"} for w in words)
    )


def is_attribute_date(name: str) -> bool:
    """A date that describes a thing, rather than saying when the row was observed."""
    return _ATTRIBUTE.search(name) is not None


def is_calendar(name: str) -> bool:
    return _CALENDAR.search(name) is not None or is_date(name)


def is_person_id(name: str) -> bool:
    words = _words(re.sub(r"(?<=[a-z])id$", "_id", name))
    if len(words) == 1:
        return words[0] in _ENTITY
    return len(words) == 2 and words[0] in _ENTITY | _ENTITY_WITH_ID and words[1] in _IDENTIFIER


def is_item_id(name: str) -> bool:
    """What a recommender picks from. Beside a user's id, it shows that rows are ratings."""
    words = _words(re.sub(r"(?<=[a-z])id$", "_id", name))
    return len(words) == 2 and words[0] in _ITEM and words[1] in _IDENTIFIER
