"""What the model sees of a passage. A change here needs a new shipped model."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from mailweir.core.lazy import lazy
from mailweir.core.signals import DOCUMENTS, TOPICS
from mailweir.detect.detectors.lexicon import GIVEN
from mailweir.detect.detectors.names import flags_of, may_be_name
from mailweir.predict.topics.cues import HEADING, HINT, MARKS, MINOR, RELATIVE, SURE, TITLE, WEAK, Cue, fold, vocabulary
from mailweir.predict.topics.passages import Passage, cues_between, forms, opening, opens, sentences, strength

NAME = "name"
_CONTEXT = 500  # characters on each side
_WORD = re.compile(rb"[a-z0]+")
_FIGURE = re.compile(r"\d[\d,./-]{2,}\d")
_BLANK = re.compile(r"_{4,}|\.{5,}|…{2,}|\[[^\]\n]{0,30}\]")
_TITLE_CASE = re.compile(r"\W*+(?:(?:[A-Z0-9]\w*+|\w{1,3}+\b)\W*+)++")
_TWO_CAPITALISED = re.compile(r"([A-Z][a-z]+) ([A-Z][a-z]+)\b")
_PERSONAL = frozenset({"writer", "reader", "third", "relative", "title", "patient"})
_NARRATIVE = frozenset(  # advice has none of these
    {"marks note", "marks case", *(f"around {role}" for role in ("past", "denial", "writer", "relative"))}
)
_ADVICE = frozenset({"marks advice", "around general", "around condition", "around crowd"})
_DENSE = 10  # the strength of the cues around a sentence in a clinical note
_NEAR = 3  # words


class Tag(NamedTuple):
    """A word that is a name or a cue, or has a role. Tags are the same in every language."""

    role: str
    position: int  # in words
    start: int


class Bag(NamedTuple):
    words: list[bytes]
    share: float  # what each counts for


class Description(NamedTuple):
    bags: Sequence[Bag]  # the sentence, the words that lead up to its cue, its context, and that again if it is unsure
    features: dict[str, float]
    tags: list[Tag]


class Page:
    """A text and its cues."""

    def __init__(self, text: str, file_name: str = "") -> None:
        self.text = text
        self.folded = fold(text)
        self.cues = vocabulary().find(self.folded)
        if file_name and self.cues:
            for name, cues in vocabulary().find(fold(file_name)).items():
                if name in self.cues and any(cue.kind == TITLE for cue in cues):
                    self.cues[name].insert(0, Cue(0, 1, TITLE, "file name"))  # as good as a first line

    def passages(self, name: str) -> Iterator[Passage]:
        cues = self.cues.get(name, ())
        if name not in TOPICS:
            return forms(name, self.text, cues)
        found = sentences(name, self.text, cues)
        return filter(self._may_be_personal, found) if MARKS in self.cues and self.marks["published"] else found

    def candidates(self, name: str, is_headed: Callable[[], bool] = lambda: True) -> Iterator[Passage]:
        """Where no sentence has enough health cues, the first lines stand in: under a name, or if about a relative."""
        passage = None
        for passage in self.passages(name):
            yield passage
        if passage is None and name == "health" and (passage := opening(self.text, self.cues.get(name, ()))):
            kinds = {cue.kind for cue in cues_between(self.cues[name], passage.start, passage.end)}
            if not self.marks["published"] and (kinds >= {RELATIVE, HINT} or is_headed()):
                yield passage

    def _may_be_personal(self, passage: Passage) -> bool:
        """Newsletters have most of the cues in ordinary mail, and scoring them all would take most of the time."""
        cues = self.cues[passage.name]
        if (
            self.marks["record"]
            or strength(cues_between(cues, passage.start - _CONTEXT, passage.end + _CONTEXT)) > _DENSE
        ):
            return True
        if not any(cue.kind == SURE for cue in cues_between(cues, passage.start, passage.end)):
            return False
        words = self.folded[passage.start : passage.end].split()
        roles = vocabulary().roles_for(words)
        return not _PERSONAL.isdisjoint(map(roles.get, words)) or any(map(is_given_name, words))

    @lazy
    def marks(self) -> Counter[str]:
        """How many different signs it has of being published, a paper or a record."""
        return Counter(kind for kind, _ in {(cue.kind, cue.word) for cue in self.cues.get(MARKS, ())})

    def describe(self, passage: Passage) -> Description:
        start, end = max(passage.start - _CONTEXT, 0), passage.end + _CONTEXT
        context = self.folded[start:end].split()
        roles = vocabulary().roles_for(context)
        size = max(len(context), 40)
        features = {f"around {role}": 3 * math.sqrt(n / size) for role, n in Counter(map(roles.get, context)).items()}
        features.pop("around None", None)
        features |= {f"marks {kind}": min(count, 3) / 2 for kind, count in self.marks.items()}
        features["any"] = 1
        if passage.name in DOCUMENTS:
            return Description((), features | self._form_features(passage), [])
        nearby = cues_between(self.cues[passage.name], start, end)
        for kind, count in Counter(kind for kind, _ in {(cue.kind, cue.word) for cue in nearby}).items():
            features[f"around {kind}"] = math.log1p(count) / 2
        features["long text"] = math.log10(min(max(len(self.text), 1500), 15_000) / 1500)
        features["around figures"] = math.sqrt(self.folded.count(b" 0", start, end) / size)
        if _NARRATIVE.isdisjoint(features):
            features["nothing happened"] = 1
            features["only advice"] = len(_ADVICE.intersection(features))
        features["dense"] = math.sqrt(min(10 * strength(nearby) / size, 2))
        features["quoted"] = self.text.count("\n>", start, end) > 1
        words, tags = self._tagged(passage, context)
        features |= dict.fromkeys(_patterns(tags), 1)
        sure = [cue for cue in cues_between(nearby, passage.start, passage.end) if cue.kind == SURE]
        features |= {f"cue {cue.word}": 1 for cue in sure}
        if "has reader" in features and "around greeting" in features:
            features["to the one greeted"] = 1
        if sure:
            # As in a signature, or the name of a clinic.
            features["cue in a title"] = bool(_TITLE_CASE.fullmatch(self.text, passage.start, passage.end))
            features["cue has a capital"] = self.text[sure[0].start : sure[0].end].istitle()
            lead, wider = Bag(self.folded[passage.start : sure[0].start].split()[-_NEAR:], 0.6), []
        else:
            # With hints alone, names and pronouns say little, and the words around say more.
            features = {f"unsure {feature}": value for feature, value in features.items()}
            lead, wider = Bag([], 0), context
        bags = (Bag(words, max(len(words), 6) ** -0.5), lead, Bag(context, 6 / size), Bag(wider, size**-0.5))
        return Description(bags, features, tags)

    def _tagged(self, passage: Passage, context: list[bytes]) -> tuple[list[bytes], list[Tag]]:
        roles = vocabulary().roles_for(self.folded[passage.start : passage.end].split(), context)
        cues = cues_between(self.cues[passage.name], passage.start, passage.end)
        kinds = {
            self.folded.rfind(b" ", passage.start, cue.end - 1) + 1 or passage.start: kind
            for kind in (WEAK, HINT, MINOR, RELATIVE, SURE)
            for cue in cues
            if cue.kind == kind
        }
        words: list[bytes] = []
        tags: list[Tag] = []
        for position, match in enumerate(_WORD.finditer(self.folded, passage.start, passage.end)):
            word, start = match[0], match.start()
            role = roles.get(word) or kinds.get(start)
            if self.text[start].isupper():
                follows_title = bool(tags) and tags[-1].role in ("title", NAME) and tags[-1].position == position - 1
                if not role and (follows_title or is_given_name(word) or self._opens_a_rare_name(start)):
                    role = NAME
                elif role == "third" and position and self.text[start - 2 : start - 1].isalpha():
                    role = "reader"  # German "Sie" and "Ihre"
            if role != NAME:
                words.append(word)
            if role and not (tags and tags[-1].role == role == NAME):
                tags.append(Tag(role, position, start))
        return words, tags

    def _opens_a_rare_name(self, start: int) -> bool:
        pair = _TWO_CAPITALISED.match(self.text, start)
        return pair is not None and all(may_be_name(flags_of(fold(word).decode())) for word in pair.groups())

    def _form_features(self, passage: Passage) -> dict[str, float]:
        """A document has labels that open lines and figures beside them. Talk about one has neither."""
        text = self.text[passage.start : passage.end]
        cues = [cue for cue in cues_between(self.cues[passage.name], passage.start, passage.end) if cue.kind != HEADING]
        opening = [cue for cue in cues if opens(self.text, cue)]
        labels = len({cue.word for cue in cues})
        return {
            "labels": math.log(min(labels, 12) / 3),
            "labels that open": math.log1p(min(len({cue.word for cue in opening}), 8)),
            "title": any(cue.kind == TITLE for cue in cues),
            "title that opens": any(cue.kind == TITLE for cue in opening),
            "figures": math.log1p(min(len(_FIGURE.findall(text)), 10)),
            "blanks": math.log1p(min(len(_BLANK.findall(text)), 6)),
        }


def _patterns(tags: Sequence[Tag]) -> Iterator[str]:
    """Who stands where in a sentence: "Ann has cancer" and "Ann works on cancer" differ in little else."""
    yield from (f"has {tag.role}" for tag in tags)
    for tag, following in pairwise(tags):
        yield f"{tag.role} {'then' if following.position - tag.position <= _NEAR else 'later'} {following.role}"
    for index, cue in enumerate(tags):
        if cue.role == SURE:
            leading = [tag.role for tag in tags[:index] if cue.position - tag.position <= 2 * _NEAR]
            yield from (f"{role} leads" for role in leading)
            yield from (f"{tag.role} follows" for tag in tags if 0 < tag.position - cue.position <= _NEAR)
            yield " ".join([*leading[-2:], "before the cue"])
            break


def is_given_name(word: bytes) -> bool:
    flags = flags_of(word.decode())
    return bool(flags & GIVEN) and may_be_name(flags)
