"""Reading an address in a search, and judging the houses that it may mean."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product
from typing import NamedTuple

from earth_view.search.spelling import fold

# Beside the scores of names. A house in a street that was named in full comes before any of them. One whose
# street was named in part, or that is not in the town that was named, comes after the street in that town.
WHOLE, _PARTIAL, _ELSEWHERE = 300.0, 75.0, 70.0
# For being in the town that was typed, less for a town that it is only near.
_IN_TOWN = 40.0
# Of a text: the words that are tried as a house number, and those of a street's name.
_MOST_NUMBERS, _LONGEST_STREET = 4, 8
# A wider range, such as 12-1040, is a flat's number and a house's.
_WIDEST_RANGE = 40
_SHORT = {
    **dict.fromkeys(("street", "saint"), "st"),
    **dict.fromkeys(("avenue", "ave"), "av"),
    **dict.fromkeys(("boulevard", "blvd", "bld"), "bd"),
    **{"road": "rd", "lane": "ln", "drive": "dr", "place": "pl", "square": "sq", "court": "ct"},
    **{"highway": "hwy", "route": "rte", "north": "n", "south": "s", "east": "e", "west": "w"},
}
_SUFFIX = re.compile(r"[^\W\d]|bis|ter|quater|\d{1,4}[a-z]?")
_DIGITS = re.compile("[0-9]{1,9}")


class House(NamedTuple):
    number: str
    latitude: float
    longitude: float
    form: str
    """Its street's name, folded."""
    around: str
    """Its towns and postcode, folded."""
    street: str
    town: str | None


class Match(NamedTuple):
    house: House
    name: str
    score: float
    misses: tuple[int, bool, bool]
    """How many words say nothing of it, whether its street's name is longer, and if it is 12a for 12."""


class _Reading(NamedTuple):
    number: str
    street: list[str]
    rest: list[str]
    beside: list[str]
    """Those of the rest that no comma parts from the street."""
    is_number_first: bool


def shortened(form: str) -> str:
    """A street's folded name, with the usual abbreviations."""
    return re.sub(r"(?<=str)asse\b", "", " ".join(_SHORT.get(word, word) for word in form.split()))


def numbers_in(tag: str) -> dict[str, int]:
    """Each number that a house goes by, with the digits that it begins with. `2-6` is also 2, 4 and 6."""
    if _DIGITS.fullmatch(tag):
        return {tag: int(tag)}
    keys = []
    for part in re.split("[;,]", tag):
        keys.append(_key(part))
        if ends := re.fullmatch(r"\s*([0-9]{1,9})\s*(\w?)\s*[-–]\s*([0-9]{1,9})\s*(\w?)\s*", part):
            first, last = int(ends[1]), int(ends[3])
            if 0 <= last - first <= _WIDEST_RANGE:
                keys += [_key(ends[1] + ends[2]), _key(ends[3] + ends[4])]
                keys += map(str, range(first, last + 1, 1 if (last - first) % 2 else 2))
    return {key: int(digits[0]) for key in keys if (digits := _DIGITS.search(key))}


def without_numbers(text: str) -> str:
    """What is left of an address to find its street by."""
    parts = (re.sub(r"\S*[0-9]\S*( (\w|bis|ter)\b)?", "", fold(part)) for part in text.split(","))
    return ", ".join(" ".join(part.split()) for part in parts if part.strip())


def match_address(text: str, houses: Callable[[str, int], Iterable[House]]) -> list[Match]:
    """Return the houses that fit a text best. `houses` gives those with some digits, for an FTS query."""
    matches: list[Match] = []
    for readings in _readings(text):
        # The longest name that any street has, so that the last word of one is not taken for a town.
        for reading in readings:
            if found := [*_matches(reading, houses)]:
                matches += found
                break
    fewest = min((match.misses for match in matches), default=None)
    return [match for match in matches if match.misses == fewest]


def _key(number: str) -> str:
    return re.sub(r"(?<![0-9]) | (?![0-9])", "", fold(number))


def _readings(text: str) -> Iterator[list[_Reading]]:
    """For each number in it, and each side of that, ever shorter runs of words as the street."""
    words = [(word, part) for part, each in enumerate(text.split(",")) for word in fold(each).split()]
    starts = islice((i for i, (word, _) in enumerate(words) if _DIGITS.search(word)), _MOST_NUMBERS)
    for start, length, is_first in product(starts, (1, 2), (True, False)):
        number, before, after = words[start : start + length], words[:start], words[start + length :]
        (last, part), side = number[-1], after if is_first else before[::-1]
        if length == 2 and not (len(number) == 2 and part == number[0][1] and _SUFFIX.fullmatch(last)):
            continue
        own = [word for word, part in side if part == side[0][1]]
        rest = [word for word, _ in (*side[len(own) :], *(before if is_first else after))]
        key, order = _key(" ".join(word for word, _ in number)), 1 if is_first else -1
        yield [
            _Reading(key, own[:count][::order], own[count:] + rest, own[count:], is_first)
            for count in range(min(len(own), _LONGEST_STREET), 0, -1)
        ]


def _matches(reading: _Reading, houses: Callable[[str, int], Iterable[House]]) -> Iterator[Match]:
    typed = " ".join(reading.street)
    # Folding leaves no quote, so no text is read as FTS syntax.
    query = " + ".join(f'"{word}"*' for word in reading.street) + f' OR "{shortened(typed)}"'
    for house in houses(query, int(_DIGITS.findall(reading.number)[0])):
        around = house.around.split()
        is_whole = shortened(house.form) == shortened(typed)
        is_exact = reading.number in numbers_in(house.number)
        if not (is_whole or (is_exact and len(typed) > 2 and {*reading.beside} <= {*around})):
            continue
        ranks = [around.index(word) for word in reading.rest if word in around]
        score = WHOLE if is_whole else _PARTIAL
        if reading.rest:
            score = score + _IN_TOWN / (1 + min(ranks)) if ranks else _ELSEWHERE * score / WHOLE
        parts = house.number, house.street
        name = " ".join(parts if reading.is_number_first else parts[::-1])
        yield Match(house, name, score, (len(reading.rest) - len(ranks), not is_whole, not is_exact))
