"""How well each of a sender's contacts fits a message, as numbers for the autocomplete model."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from math import log, log1p

from rapidfuzz.distance import Prefix

from mailweir.core.addresses import domain_of
from mailweir.core.history import Contact, Destination, History, Marks
from mailweir.predict.recipients.gist import MANNER, MOST_WORDS, Gist, handles_of, name_words
from mailweir.predict.recipients.learning import faded, group_mark
from mailweir.predict.recipients.names import is_form_of, is_given_name, is_usual_given_name, local_words, words_of

FIT_SIZE, LIKENESS_SIZE = 65, 7
_MOST_RIVALS = 12
_TYPED = 3  # characters, after which people pick from the list
_CLEAR_LEAD = 0.3  # in the share of words that a message has in common with earlier ones
_FAMILIAR = 0.6  # the share of its words that makes a message one more of the same
_WELL_KNOWN = 50  # messages. A gateway sees far more of a colleague than the mailboxes that the model learnt from.
_NEVER = log1p(3 * 365 * 24)  # in hours


class Fits:
    """One message, beside those of its sender's contacts whom a mail program offers along with its recipients."""

    def __init__(self, gist: Gist, history: History) -> None:
        self._gist = gist
        names = gist.names
        self._handles = {address: handles_of(address, names.get(address, "")) for address in gist.recipients}
        found = history.contacts(gist.sender, [gist.sender, *gist.recipients], set().union(*self._handles.values()))
        self.owner = found.get(gist.sender) or Contact(gist.sender)
        self._others = [
            (contact, handles_of(address, contact.name))
            for address, contact in found.items()
            if address != gist.sender and address not in self._handles
        ]
        written_to = [contact.address for contact, _ in self._others if contact.sent]
        self._offered = Counter(address[:typed] for address in written_to for typed in range(1, _TYPED + 1))
        self.chosen = {address: found.get(address) or Contact(address) for address in gist.recipients}
        self._known = history.destinations([*self.chosen, *(contact.address for contact, _ in self._others)])
        members = history.thread(gist.thread[0]) if gist.thread else ()
        self._members, self._last_writer = frozenset(members), members[:1]
        self._is_in_thread = gist.marks([gist.sender])[0] in self._members
        self._marks = dict(zip(gist.recipients, gist.marks(gist.recipients), strict=True))
        self._now = max(self.owner.sent_at, self.owner.received_at)
        self._fits: dict[str, list[float]] = {}
        self._usual = _counts(gist.manner, self.owner.manners)
        self._read_text()
        self._weigh_words()

    def _read_text(self) -> None:
        gist, quoted = self._gist, self._gist.introduction
        text = gist.lesson.opening
        self._greeting_marks = frozenset(gist.marks(gist.greeting))
        self._own = frozenset(words_of(f"{gist.topic} {gist.lesson.files} {gist.own_text}"))
        self._first = frozenset(words_of(gist.own_text[:100])[:6])
        self._author_words = words_of(quoted.author) if quoted else []
        self._author = frozenset(self._author_words)
        self._called = list(filter(is_given_name, words_of(gist.own_text[:100])[:-1][:10]))
        self._header = frozenset(words_of(text[quoted.start : quoted.end]) if quoted else ())
        self._quoted = frozenset(words_of(text[len(gist.own_text) :]))
        self._text = text.lower()

    def _weigh_words(self) -> None:
        """A word tells the more, the fewer contacts it is used with."""
        words = frozenset(self._gist.words)
        related = frozenset().union(*self._handles.values())
        contacts = [*self.chosen.values(), *(contact for contact, handles in self._others if handles & related)]
        self._shared = {contact.address: words.intersection(contact.words) for contact in contacts}
        counts = Counter(chain.from_iterable(self._shared.values()))
        self._weights = {word: log((len(contacts) + 2) / (count + 0.5)) for word, count in counts.items()}
        self._subject = frozenset(self._gist.marks(word for word in words_of(self._gist.topic) if len(word) > 3))

    def of_message(self, address: str) -> list[float]:
        gist = self._gist
        others = [other for other in gist.recipients if other != address]
        return [
            log1p(min(self.owner.sent, 500)),
            log1p(min(self.owner.received, 500)),
            log(len(gist.recipients)),
            not others,
            address == gist.recipients[0],
            gist.is_reply,
            gist.is_forward,
            gist.is_reply and not gist.is_forward and bool(self._author),
            bool(self._author),
            _share(name_words(gist.sender, gist.names.get(gist.sender, "")), self._author),
            self._is_in_thread,
            log1p(len(self._members.difference(self._marks.values()))) if self._is_in_thread else 0,
            gist.greets_by_name,
            any(map(is_usual_given_name, gist.greeting)),
            len(gist.greeting) if gist.greets_by_name else 0,
            log(self.owner.seldom + 0.02),
            log(self.owner.misgreeted + 0.02) if gist.greets_by_name else 0,
            self._lacks_a_regular(address),
            log1p(len(gist.words)),
            log1p(len(gist.own_text.strip())) / 2,
            log1p(self.owner.pace),
            *(log1p(self._offered[address[:typed]]) for typed in range(1, _TYPED + 1)),
            *max((self._beside(address, other) for other in others), default=[0, 0, 0]),
            # Whoever was meant may be no contact yet, and known only by a name in the text.
            max((_typed(address, word) for word in self._author_words[:2]), default=-1),
            max((_typed(address, word) for word in self._called), default=-1),
            not {*self._last_writer} <= {*self._marks.values(), *gist.marks([gist.sender])},
            log1p(len(self._header)),
            log1p(len(self._quoted)),
        ]

    def _beside(self, address: str, meant: str, is_offered: bool = False) -> list[float]:
        """How readily a mail program offers `address` to someone who begins to type `meant`."""
        typed = _typed(address, meant)
        if not typed:
            return [0, 0, 0]
        is_closest = typed == _TYPED or self._offered[meant[: typed + 1]] == is_offered
        return [is_closest, typed, 1 / (self._offered[meant[:typed]] - is_offered + 1)]

    def _lacks_a_regular(self, seat: str) -> bool:
        """Whether the other recipients once made up a group with someone else in this seat."""
        others = [address for address in self._marks if address not in (seat, self._gist.sender)]
        rest = sum(self._marks[address] for address in others)
        return any(
            group_mark([rest, companion]) in contact.groups
            for contact in map(self.chosen.__getitem__, others[:2])
            for companion in contact.companions
            if companion != self._marks[seat]
        )

    def of_chosen(self, address: str) -> list[float]:
        if address not in self._fits:
            self._fits[address] = self.of(self.chosen[address], address)
        return self._fits[address]

    def rivals(self, address: str) -> list[tuple[Contact, list[float]]]:
        """Those who may have been meant in place of `address`, each with its fit and how alike the two are."""
        handles, words = self._handles[address], name_words(address, self._gist.names.get(address, ""))
        alike = [(contact, _likeness(address, words, contact)) for contact, theirs in self._others if theirs & handles]
        alike.sort(key=lambda pair: (-min(pair[1][0], 3) - self._is_named(pair[0]), -pair[0].sent_at, pair[0].address))
        return [
            (it, [*self.of(it, address), *likeness, *self._beside(address, it.address, is_offered=it.sent > 0)])
            for it, likeness in alike[:_MOST_RIVALS]
        ]

    def _is_named(self, contact: Contact) -> bool:
        words = name_words(contact.address, contact.name)
        return not self._first.isdisjoint(words) or not self._author.isdisjoint(words)

    def of(self, contact: Contact, seat: str) -> list[float]:
        """The fit of a contact in the place of the recipient `seat`."""
        gist, address = self._gist, contact.address
        words = gist.words_naming(contact)
        others = [other for other in self.chosen.values() if other.address not in (seat, address, gist.sender)]
        mark, domain = gist.marks([address])[0], domain_of(address)
        firm = domain.split(".")[-2:][0] if domain != domain_of(gist.sender) else ""
        rest = [self._marks[other.address] for other in others]
        shared = self._shared[address]
        known = self._known.get(address) or Destination(address)
        weight = sum(self._weights[word] for word in shared)
        return [
            log1p(contact.sent),
            contact.sent > 0,
            log1p(contact.sent_alone),
            contact.sent_alone / (contact.sent + 1),
            log1p(contact.received),
            contact.received > 0,
            self._age(contact.sent_at),
            self._age(contact.received_at),
            log1p(faded(contact.pace, self._now - contact.sent_at)),
            contact.sent > 0 and contact.sent_at == self.owner.sent_at,
            log((contact.sent + 0.5) / (self.owner.sent + 1)),
            contact.received_at > contact.sent_at,
            bool(gist.thread) and gist.thread == contact.threads[:1],
            self._overlap(contact),
            not firm,
            log1p(weight),
            weight / (len(gist.words) + 5),
            log1p(len(contact.words)),
            len(shared & self._subject) / (len(self._subject) + 0.5),
            any(thread in contact.threads for thread in gist.thread),
            mark in self._members,
            mark in self._members and self._is_in_thread,
            gist.greets(contact),
            any(word.startswith(greeted) for word in words for greeted in gist.greeting if len(greeted) > 1),
            bool(contact.greetings),
            not self._greeting_marks.isdisjoint(contact.greetings),
            any(word[0] == greeted[0] for word in words[:1] for greeted in gist.greeting),
            _share(words[:1], self._first),
            _share(words, self._own),
            _share(words[-1:], self._own),
            _share(words[-1:], self._author),
            _share(words[-1:], self._header),
            _share(words, self._author),
            _share(words, self._header),
            _share(words, self._quoted),
            any(word in words[0] for word in self._author if len(word) > 3) if words else 0,
            address in self._text,
            bool(firm) and firm in self._text,
            mean([self._marks[other.address] in contact.companions for other in others]),
            mean([mark in other.companions for other in others]),
            mean([domain == domain_of(other.address) for other in others]),
            log1p(len(contact.companions)),
            group_mark([mark, *rest]) in contact.groups,
            any(group_mark(rest) in other.groups for other in others[:2]),
            mean([_nearness(self._marks[other.address], contact.companions) for other in others]),
            mean([_nearness(mark, other.companions) for other in others]),
            mark in self._last_writer,
            log1p(max(self.owner.sent - contact.sent_as, 0)) if contact.sent else -1,
            log1p(min(max(known.sent - contact.sent, 0), _WELL_KNOWN)),
            log1p(min(known.received, _WELL_KNOWN)),
            self._age(known.last_at),
            sum(self._weights[word] for word in shared.intersection(contact.words[:MOST_WORDS]))
            / (len(gist.words) + 5),
            max((self._weights[word] for word in shared), default=0),
            any(is_form_of(called, word) for called in self._called for word in words),
            any(word in address for word in local_words(gist.sender)[-1:]),
            *self._manner(contact),
        ]

    def _manner(self, contact: Contact) -> list[float]:
        """For each trait, and for all, how much more usual it is with this contact than in the sender's other mail."""
        messages, all_messages = len(contact.manners) / MANNER, len(self.owner.manners) / MANNER
        ratios = [
            log((count * (all_messages + 1) / (usual + 0.5) + 2) / (messages + 2))
            for count, usual in zip(_counts(self._gist.manner, contact.manners), self._usual, strict=True)
        ]
        return [*ratios, sum(ratios) / 2, sum(ratios[2:6]) / 2]

    def _overlap(self, contact: Contact) -> float:
        return len(self._shared[contact.address]) / (min(len(self._gist.words), len(contact.words)) + 5)

    def is_clearly_for(self, rival: Contact, address: str) -> bool:
        """Whether the text belongs with this rival, whom a mail program offers beside the chosen contact."""
        gist, chosen = self._gist, self.chosen[address]
        words, theirs = name_words(address, gist.names.get(address, "")), name_words(rival.address, rival.name)
        if not chosen.sent:
            return False
        if _is_same_name(words, theirs) and self._overlap(rival) - self._overlap(chosen) > _CLEAR_LEAD:
            return True
        shared, own = self._shared[rival.address], self._shared[address]
        return (
            len(self.chosen) == 1
            and rival.sent > 1
            and len(shared) >= _FAMILIAR * len(gist.words)
            and len(shared - own) >= 2 * max(len(own - shared), 1)
            and not self._subject.isdisjoint(shared - own)
            and any(
                one[:2] == other[:2] for one, other in [(address, rival.address), *zip(words[:1], theirs, strict=False)]
            )
            and not (gist.is_forward or set(gist.thread) & set(chosen.threads))
            and (gist.greets(rival) or not gist.greets(chosen))
        )

    def _age(self, at: float) -> float:
        """Counted back from the sender's latest mail, so that a holiday or an old archive changes nothing."""
        return min(log1p(max(self._now - at, 0) / 3600), _NEVER) if at else _NEVER + 1


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0


def _counts(manner: bytes, earlier: bytes) -> list[int]:
    return [earlier[place::MANNER].count(trait) for place, trait in enumerate(manner)]


def _nearness(mark: int, latest_first: Marks) -> float:
    return 3 / (3 + latest_first.index(mark)) if mark in latest_first else 0


def _typed(address: str, name: str) -> int:
    return min(Prefix.similarity(address, name), _TYPED)


def _share(words: Sequence[str], text: frozenset[str]) -> float:
    return mean([word in text for word in words])


def _likeness(address: str, words: Sequence[str], contact: Contact) -> list[float]:
    theirs = name_words(contact.address, contact.name)
    typed = max(
        Prefix.similarity(*pair)
        for pair in [(address, contact.address), *((one, other) for one in words for other in theirs if len(one) > 2)]
    )
    return [min(typed, 6), typed >= 3, _is_same_name(words, theirs), domain_of(address) == domain_of(contact.address)]


def _is_same_name(words: Sequence[str], others: Sequence[str]) -> bool:
    return len(words) > 1 and set(words) == set(others)
