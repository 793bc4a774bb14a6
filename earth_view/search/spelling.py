"""Names reduced to what anybody can type."""

import unicodedata

# Unicode does not decompose these letters. An apostrophe is left out, so that it divides no word.
_LETTERS = {"ø": "o", "æ": "ae", "œ": "oe", "ð": "d", "đ": "d", "þ": "th", "ł": "l", "ı": "i", "ħ": "h"}
_PLAIN = str.maketrans(_LETTERS | dict.fromkeys("'’‘ʻʼ`", ""))
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# Characters beyond this are rare, and searches could fill the memory with them.
_MOST_KEPT = 0xFFFF


class _Bare(dict[int, str]):
    """What folding leaves of each character that it has met."""

    def __missing__(self, code: int) -> str:
        # Marks are the vowels of the Indic scripts.
        kept = chr(code) if unicodedata.category(chr(code))[0] in "LMN" else " "
        kept = "" if unicodedata.combining(chr(code)) else kept
        return kept if code > _MOST_KEPT else self.setdefault(code, kept)


_BARE = _Bare()


def fold(name: str) -> str:
    """Its words, in lower case, without accents or punctuation."""
    return " ".join(unicodedata.normalize("NFKD", name).casefold().translate(_PLAIN).translate(_BARE).split())


def spellings(name: str) -> set[str]:
    """Folded, and also as typed on a keyboard that lacks its letters: `zurich` and `zuerich`."""
    return {fold(name), fold(name.lower().translate(_SPELLED_OUT))} - {""}
