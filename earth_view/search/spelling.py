"""Names reduced to what anybody can type."""

import unicodedata

# Unicode does not decompose these letters. An apostrophe is left out, so that it divides no word.
_LETTERS = {"ø": "o", "æ": "ae", "œ": "oe", "ð": "d", "đ": "d", "þ": "th", "ł": "l", "ı": "i", "ħ": "h"}
_PLAIN = str.maketrans(_LETTERS | dict.fromkeys("'’‘ʻʼ`", ""))
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


def fold(name: str) -> str:
    """Its words, in lower case, without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", name).casefold().translate(_PLAIN)
    bare = (letter for letter in letters if not unicodedata.combining(letter))
    # Marks are the vowels of the Indic scripts.
    return " ".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in bare).split())


def spellings(name: str) -> set[str]:
    """Folded, and also as typed on a keyboard that lacks its letters: `zurich` and `zuerich`."""
    return {fold(name), fold(name.lower().translate(_SPELLED_OUT))} - {""}
