"""The first pass: one search for the words in `words/`, which dismisses most mail."""

import tomllib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mailweir.core.literals import Literals, Occurrence

SURE, HINT, WEAK, RELATIVE, MINOR = "sure", "hints", "weak", "relatives", "minor"
HEADING, TITLE, FIELD = "headings", "titles", "fields"
MARKS = "marks"
_VOTE_BITS = 12
_NEXT_TO_NAMES = ("about", "bystander", "greeted", "header")


def _plain(character: str) -> str:
    letter = "s" if character == "ß" else unicodedata.normalize("NFD", character.lower())[0]
    return "0" if "0" <= letter <= "9" else letter if "a" <= letter <= "z" else " "


_PLAIN = "".join(_plain(chr(code)) for code in range(256)).encode()


def fold(text: str) -> bytes:
    """A byte for each character: small letters without accents, 0 for a digit, and a space for all else."""
    return text.encode("latin-1", "replace").translate(_PLAIN)


class Cue(NamedTuple):
    start: int
    end: int
    kind: str  # the list that it is from
    word: str  # as the list has it


class Vocabulary:
    def __init__(self) -> None:
        self.roles: list[dict[bytes, str]] = []  # for each language, since "son" and "il" differ between them
        self._votes: Counter[bytes] = Counter()  # a word's for every language, packed into one number
        self.before_names: dict[bytes, str] = {}
        self.name_headings: set[bytes] = set()
        lists: defaultdict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for file in sorted((Path(__file__).parent / "words").glob("*.toml")):
            sections = tomllib.loads(file.read_text("utf-8"))
            roles = {role: fold(words).split() for role, words in sections.pop("roles").items()}
            vote = 1 << _VOTE_BITS * len(self.roles)
            self._votes.update(dict.fromkeys(roles.pop("common"), 2 * vote))
            self.roles.append({word: role for role, words in reversed(roles.items()) for word in words})
            self._votes.update(dict.fromkeys(self.roles[-1], vote))
            self.name_headings.update(fold(sections[MARKS].pop("name_heading")).split())
            for kind in _NEXT_TO_NAMES:
                self.before_names |= dict.fromkeys(fold(sections[MARKS].pop(kind)).split(), kind)
            for name, section in sections.items():
                for kind, words in section.items():
                    for word in filter(None, map(str.strip, words.split(","))):
                        lists[_pattern(word)][name].add(kind)
        # A match's offsets count the space that is put before the text, and those around a whole word.
        self._meanings = [
            [
                (name, kind, pattern.strip(), pattern[0] != " ", 1 + (pattern[-1] == " "))
                for name, kinds in names.items()
                for kind in sorted(kinds - {HINT, WEAK} if SURE in kinds else kinds)
            ]
            for pattern, names in lists.items()
        ]
        self._literals = Literals(list(map(str.encode, lists)))

    def find(self, folded: bytes) -> dict[str, list[Cue]]:
        """For each topic or kind of document, its cues in the order in which they end."""
        found: dict[str, list[Cue]] = {}
        for start, minus_size, index in sorted(self._literals.find(b" %b " % folded), key=_end_of):
            for name, kind, word, before, after in self._meanings[index]:
                found.setdefault(name, []).append(Cue(start - before, start - minus_size - after, kind, word))
        return found

    def roles_for(self, words: list[bytes], context: Sequence[bytes] = ()) -> dict[bytes, str]:
        """Those of the language that these words are in. Where they leave it open, their context decides."""
        shares = self._shares(words)
        if context and shares.count(max(shares)) > 1:
            shares = [1000 * own + around for own, around in zip(shares, self._shares(context), strict=True)]
        return self.roles[shares.index(max(shares))]

    def _shares(self, words: Sequence[bytes]) -> list[int]:
        votes = sum(map(self._votes.__getitem__, self._votes.keys() & words))
        return [(votes >> _VOTE_BITS * language) % (1 << _VOTE_BITS) for language in range(len(self.roles))]


def _end_of(occurrence: Occurrence) -> int:
    return occurrence[0] - occurrence[1]


def _pattern(word: str) -> str:
    return f"{'' if word[0] == '*' else ' '}{fold(word.strip('*')).decode()}{'' if word[-1] == '*' else ' '}"


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()
