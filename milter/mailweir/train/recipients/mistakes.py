"""Replays an archive, and makes wrongly addressed copies of its mail as Carvalho and Cohen (2007) did."""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from mailweir.core.addresses import mailbox_of
from mailweir.core.history import Lesson
from mailweir.predict.recipients.autocomplete import LEAST_HISTORY
from mailweir.predict.recipients.memory import MemoryHistory
from mailweir.predict.recipients.names import local_words

MOST_RECIPIENTS = 10
_LOOK_ALIKES = {"l": "1", "i": "l", "o": "0", "m": "rn", "w": "vv", "a": "а", "e": "е"}


class Mistake(NamedTuple):
    lesson: Lesson
    wrong: str
    meant: str


class Trial(NamedTuple):
    """A message that is taken to be rightly addressed, before the history has learnt of it."""

    lesson: Lesson
    history: MemoryHistory
    book: Sequence[str]  # the addresses that its sender has written to
    sent: int  # the messages that its sender has sent before

    def exchanged(self, random: Random) -> Mistake | None:
        meant = random.choice(self.lesson.recipients)
        wrong = self._intruder(meant, random)
        return self.replacing(meant, wrong) if wrong else None

    def exchanged_otherwise(self, random: Random) -> Mistake | None:
        """As mail programs do it: by any part of the name, among all who are known, and the frequent ones first."""
        sender, meant = self.lesson.sender, random.choice(self.lesson.recipients)
        typed = random.choice(local_words(meant) or [meant])[:3]
        contacts = self.history.contacts(sender, [], [typed, typed[0]]).values()
        offered = [
            contact
            for contact in contacts
            if contact.address not in (sender, *self.lesson.recipients)
            and any(word.startswith(typed) for word in local_words(contact.address))
        ]
        weights = [1 + contact.pace for contact in offered]
        return self.replacing(meant, random.choices(offered, weights)[0].address) if offered else None

    def added(self, random: Random) -> Mistake | None:
        recipients = list(self.lesson.recipients)
        if not (wrong := self._intruder(random.choice(recipients), random)):
            return None
        recipients.insert(random.randint(0, len(recipients)), wrong)
        return Mistake(self.lesson.only(recipients), wrong, "")

    def slipped(self, random: Random) -> Mistake | None:
        if not (known := [address for address in self.lesson.recipients if address in self.book]):
            return None
        meant = random.choice(known)
        wrong = mailbox_of(_with_a_slip(meant, random))
        return self.replacing(meant, wrong) if wrong != meant else None

    def _intruder(self, beside: str, random: Random) -> str | None:
        others = [address for address in self.book if address not in self.lesson.recipients]
        for length in (3, 2, 1, 0):
            if alike := [address for address in others if address[:length] == beside[:length]]:
                return random.choice(alike)
        return None

    def replacing(self, meant: str, wrong: str) -> Mistake:
        recipients = [wrong if address == meant else address for address in self.lesson.recipients]
        return Mistake(self.lesson.only(recipients), wrong, meant)


def trials(lessons: Iterable[Lesson], least_history: int = LEAST_HISTORY) -> Iterator[Trial]:
    """Each must be used before the next is drawn, since the history moves on."""
    history = MemoryHistory()
    books: defaultdict[str, dict[str, None]] = defaultdict(dict)
    sent: defaultdict[str, int] = defaultdict(int)
    for lesson in lessons:
        sender = mailbox_of(lesson.sender)
        recipients = [address for address in dict.fromkeys(map(mailbox_of, lesson.recipients)) if address != sender]
        if not lesson.is_incoming:
            if sent[sender] >= least_history and 0 < len(recipients) <= MOST_RECIPIENTS:
                # Without display names, which would give away the address that was exchanged.
                bare = lesson._replace(sender=sender, header={"subject": lesson.header.get("subject", "")})
                yield Trial(bare.only(recipients), history, list(books[sender]), sent[sender])
            sent[sender] += 1
            books[sender].update(dict.fromkeys(recipients))
        history.learn(lesson)


def _with_a_slip(address: str, random: Random) -> str:
    at = random.choice([letter.start() for letter in re.finditer(r"\w", address)])
    before, letter, after = address[:at], address[at], address[at + 1 :]
    slips = [before + after, before + letter * 2 + after, before + random.choice(string.ascii_lowercase) + after]
    if after[:1].isalnum():
        slips.append(before + after[0] + letter + after[1:])
    if letter in _LOOK_ALIKES:
        slips.append(before + _LOOK_ALIKES[letter] + after)
    return random.choice(slips)
