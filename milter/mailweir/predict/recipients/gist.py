"""What the history looks at in a message: its people, its thread, its greeting and its words."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice

from mailweir.core.addresses import mailbox_of
from mailweir.core.history import Contact, Lesson, Marks
from mailweir.core.lazy import lazy
from mailweir.detect.engine.language import any_of
from mailweir.languages.words import words as phrases
from mailweir.predict.recipients import quotes
from mailweir.predict.recipients.names import display_names, is_form_of, local_words, may_be_a_name, name_of, words_of

OPENING = 3000  # characters of the body
MOST_WORDS = 50
MANNER = 8  # bytes
_REPLY, _FORWARD = any_of("recipients.reply"), any_of("recipients.forward")
_PREFIXES = re.compile(rf"(?:\s*(?:\[[\w ]{{1,20}}\]|(?:{_REPLY}|{_FORWARD})\s?(?:\[\d+\])?:))*+\s*")
_IS_REPLY = re.compile(rf"\s*(?:{_REPLY})\s?:")
_IS_FORWARD = re.compile(rf"\s*(?:{_FORWARD})\s?:")
_NO_NAMES = frozenset(words_of(" ".join(phrases("recipients.salutations", "recipients.in_greetings", "people.titles"))))
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")
_FIRST_PHRASE = re.compile(r"\s*+([^\n:;!?]{1,50}?)\s*(?:[\n:;!?]|--|\s-|\Z)")
_TOKEN = re.compile(r"\w+|\S")
_WORD = re.compile(r"[^\W\d_]+")
_UP_TO_A_COMMA = re.compile(r"\s*+([^\n,]{1,40}+),")


class Gist:
    def __init__(self, lesson: Lesson, marks: Callable[[Iterable[str]], Marks]) -> None:
        self.lesson = lesson
        self.marks = marks
        self.sender = mailbox_of(lesson.sender)
        self.recipients = list(dict.fromkeys(map(mailbox_of, lesson.recipients)))
        self._subject = lesson.header.get("subject", "").lower()

    @lazy
    def names(self) -> dict[str, str]:
        """The display name of each address that has one."""
        return display_names(value for name, value in self.lesson.header.items() if name != "subject")

    @property
    def is_reply(self) -> bool:
        return bool(_IS_REPLY.match(self._subject))

    @property
    def is_forward(self) -> bool:
        return is_forward(self.lesson)

    @lazy
    def topic(self) -> str:
        """The subject, the same in every message of a thread."""
        return " ".join(_PREFIXES.sub("", self._subject, count=1).split())

    @lazy
    def thread(self) -> Marks:
        """One mark, or none if there is no subject."""
        return self.marks([f"subject {self.topic}"] if self.topic else [])

    @lazy
    def introduction(self) -> quotes.Introduction | None:
        return next(quotes.introductions(self.lesson.opening), None)

    @lazy
    def own_text(self) -> str:
        return self.lesson.opening[: quotes.own_end(self.lesson.opening, self.introduction)]

    @lazy
    def greeting(self) -> list[str]:
        """The words of the opening phrase that may be names, if it is short enough to be a greeting."""
        start = self.lesson.opening[:200]
        for pattern in (_FIRST_PHRASE, _UP_TO_A_COMMA):
            if phrase := pattern.match(start):
                words = [word for word in words_of(phrase[1]) if word not in _NO_NAMES]
                if len(words) <= 3:
                    return words
        return []

    @lazy
    def greets_by_name(self) -> bool:
        return any(map(may_be_a_name, self.greeting))

    def words_naming(self, contact: Contact) -> list[str]:
        return [word for word in name_words(contact.address, self.names.get(contact.address, contact.name)) if word[1:]]

    def greets(self, contact: Contact) -> bool:
        return any(is_form_of(greeted, word) for greeted in self.greeting for word in self.words_naming(contact))

    @lazy
    def words(self) -> Marks:
        text = f"{self.topic} {self.lesson.files} {self.lesson.opening[:700]}"
        return self.marks(islice(dict.fromkeys(_LONG_WORD.findall(text.lower())), MOST_WORDS))

    @lazy
    def manner(self) -> bytes:
        """How it is written, a byte for each trait. People open and sign off differently for a friend and a client."""
        text, quoted = self.own_text.strip(), self.introduction
        first, second, *_ = *_TOKEN.findall(text[:20].lower()), "", ""
        *_, last_but_one, last = "", "", *_WORD.findall(text[-40:])
        author = " ".join(_WORD.findall(quoted.author.lower())[:2]) if quoted else ""
        kind = (self.is_forward, self.is_reply, bool(self.topic))
        traits = (
            f"{kind}",
            f"{len(text).bit_length() // 2}",
            first,
            second,
            last_but_one,
            last,
            author,
            self.topic[:6],
        )
        return bytes([mark & 0xFF for mark in self.marks(traits)])


def is_forward(lesson: Lesson) -> bool:
    return bool(_IS_FORWARD.match(lesson.header.get("subject", "").lower())) or "-- Forwarded " in lesson.opening


def name_words(address: str, name: str) -> list[str]:
    return list(dict.fromkeys([*name_of(name), *local_words(address)] if name else local_words(address)))


@lru_cache(8192)
def handles_of(address: str, name: str) -> frozenset[str]:
    """What someone types before a mail program offers this address: an initial, or the start of a name."""
    words = name_words(address, name)
    return frozenset([address[:1], *(word[:1] for word in words[:1]), *(word[:3] for word in words[1:] if word[2:])])
