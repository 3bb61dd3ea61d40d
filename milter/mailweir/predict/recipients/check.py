"""Gathers the facts about a message's recipients, each when it is first asked for."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar, assert_never

from mailweir.core.addresses import Organisation, addresses_in, domain_of, mailbox_of
from mailweir.core.evidence import Envelope, Evidence
from mailweir.core.history import History, HistoryAway, Lesson
from mailweir.core.knowledge import RecordIndex
from mailweir.core.lazy import lazy
from mailweir.core.recipients import Quotation, RecipientFacts, RecipientReport, RecipientRisk, RiskKind
from mailweir.core.signals import LIKELY, Signal
from mailweir.predict.recipients.autocomplete import Autocomplete
from mailweir.predict.recipients.crowds import STRANGERS, strangers_risk
from mailweir.predict.recipients.documents import Documents
from mailweir.predict.recipients.gist import Gist, is_forward
from mailweir.predict.recipients.learning import CIRCULAR
from mailweir.predict.recipients.lessons import is_automatic_reply, lesson_of, parties, party_of, visible_addresses
from mailweir.predict.recipients.names import display_names, name_of
from mailweir.predict.recipients.owners import Ownership
from mailweir.predict.recipients.person import Person
from mailweir.predict.recipients.replay import BY_LESSON
from mailweir.predict.recipients.slips import Slips
from mailweir.predict.recipients.threads import Thread

FIRST_CONTACT, CONFIRMED_TOPICS = "first_contact", "confirmed_topics"
_MEDICAL = frozenset({"health", "medical_letter"})  # one thing to a sender, so one confirms the other

Answer = TypeVar("Answer")


class RecipientCheck:
    def __init__(self, organisation: Organisation) -> None:
        self.organisation = organisation
        self.slips = Slips(organisation)

    def assess(
        self, evidence: Evidence, envelope: Envelope, history: History | None = None, index: RecordIndex | None = None
    ) -> RecipientReport:
        return _Report(self, evidence, envelope, history, index)

    def lesson(
        self, evidence: Evidence, envelope: Envelope, is_inbound: bool, report: RecipientReport | None = None
    ) -> Lesson | None:
        """What the history is to learn of this message, for the recipients who get it. `report` is the verdict's."""
        if not envelope.sender or is_automatic_reply(evidence.headers):
            return None
        organisation = self.organisation
        lesson = lesson_of(evidence, envelope, organisation, time.time(), is_inbound)
        outside = [] if is_inbound else [address for address in envelope.recipients if address not in lesson.inside]
        if not outside:  # a milter sees incoming mail without being told so
            return lesson if organisation.owns(envelope.sender) else lesson._replace(is_incoming=True)
        report = report or self.assess(evidence, envelope)
        signals = [signal for signal in evidence.signals if signal.probability >= LIKELY]
        topics = {address: _carried(signals, report.of(address)) for address in outside} if signals else {}
        return lesson._replace(
            topics={address: (party_of(address, organisation), names) for address, names in topics.items() if names},
            doubted=report.doubted,
        )


def _carried(signals: Sequence[Signal], facts: RecipientFacts) -> list[str]:
    """A patient's own letter, sent to her at work, must not confirm her employer for everyone's."""
    others = (signal for signal in signals if signal not in facts.about_them)
    return sorted({it.name for it in others if not any(_is_within(it, quotation) for quotation in facts.wrote)})


def _is_within(signal: Signal, quotation: Quotation) -> bool:
    return signal.part is quotation.part and quotation.start <= signal.start < quotation.end


class _Report(RecipientReport):
    """It holds what is the same for all recipients."""

    def __init__(
        self,
        check: RecipientCheck,
        evidence: Evidence,
        envelope: Envelope,
        history: History | None,
        index: RecordIndex | None,
    ) -> None:
        self.organisation, self.slips = check.organisation, check.slips
        self.evidence, self.envelope, self.index = evidence, envelope, index
        self._history = history
        self._skipped: dict[str, None] = {}
        self._risks: dict[tuple[str, RiskKind], RecipientRisk | None] = {}
        self._autocomplete: Autocomplete | None = None
        self._new: set[str] | None = None

    def of(self, address: str) -> RecipientFacts:
        return _Facts(self, address)

    @property
    def skipped(self) -> Sequence[str]:
        return tuple(self._skipped)

    @property
    def doubted(self) -> Sequence[str]:
        likely = (place for place, risk in self._risks.items() if risk and risk.probability >= LIKELY)
        return list({address for address, kind in likely if kind in BY_LESSON})

    def risk(
        self, address: str, kind: RiskKind, find: Callable[[RiskKind], RecipientRisk | None]
    ) -> RecipientRisk | None:
        if (address, kind) not in self._risks:
            self._risks[address, kind] = find(kind)
        return self._risks[address, kind]

    def ask(self, check: str, question: Callable[[History], Answer], otherwise: Callable[[], Answer]) -> Answer:
        if self._history:
            try:
                return question(self._history)
            except HistoryAway:
                self._skipped[str(check)] = None
        return otherwise()

    def new_recipients(self, history: History) -> set[str]:
        if self._new is None:  # in one question for all recipients
            self._new = history.new_among(list(map(mailbox_of, self.envelope.recipients)))
        return self._new

    def gist(self, history: History) -> Gist:
        return Gist(self.lesson, history.marks)

    def autocomplete(self, history: History) -> Autocomplete:
        self._autocomplete = self._autocomplete or Autocomplete(self.gist(history), history)
        return self._autocomplete

    def person(self, address: str) -> Person:
        return Person(address, self._names.get(mailbox_of(address), ""))

    @lazy
    def lesson(self) -> Lesson:
        return lesson_of(self.evidence, self.envelope, self.organisation, 0, False)

    @lazy
    def _names(self) -> dict[str, str]:
        return display_names(value for name, value in self.evidence.headers if name in ("from", "to", "cc"))

    @lazy
    def senders(self) -> list[Person]:
        authors = filter(self.organisation.owns, addresses_in(self.evidence.headers, "from"))
        return list(map(self.person, dict.fromkeys([self.envelope.sender, *authors])))

    @lazy
    def visible(self) -> list[str]:
        return list(dict.fromkeys(map(mailbox_of, visible_addresses(self.evidence.headers))))

    @lazy
    def thread(self) -> Thread:
        return Thread(self.evidence)

    @lazy
    def documents(self) -> Documents:
        return Documents(self.evidence)

    @lazy
    def ownership(self) -> Ownership:
        return Ownership(self.evidence, mailbox_of(self.envelope.sender), self.index)

    @lazy
    def strangers(self) -> RecipientRisk | None:
        shown = parties(self.visible, self.organisation) if len(self.visible) >= STRANGERS else []
        if len(set(map(domain_of, shown))) < STRANGERS:
            return None
        quoted = set(parties(list(self.thread.addresses), self.organisation))
        known = self.ask(RiskKind.VISIBLE_STRANGERS, lambda history: history.destinations(shown), lambda: None)
        return strangers_risk(shown, quoted, known.values() if known else ())


class _Facts(RecipientFacts):
    def __init__(self, report: _Report, address: str) -> None:
        self._report = report
        self._organisation = report.organisation
        self._given = address
        self._address = mailbox_of(address)
        self._sender = mailbox_of(report.envelope.sender)

    def risk(self, kind: RiskKind) -> RecipientRisk | None:
        return self._report.risk(self._given, kind, self._find)

    @property
    def is_first_contact(self) -> bool:
        return self._report.ask(FIRST_CONTACT, lambda it: self._address in self._report.new_recipients(it), bool)

    @lazy
    def confirmed_topics(self) -> frozenset[str]:
        def look_up(history: History) -> frozenset[str]:
            known = history.destinations([party_of(self._address, self._organisation)])
            topics = frozenset(topic for destination in known.values() for topic in destination.topics)
            return topics | _MEDICAL if topics & _MEDICAL else topics

        signals = self._report.evidence.signals
        return self._report.ask(CONFIRMED_TOPICS, look_up, frozenset) if signals else frozenset()

    @lazy
    def about_them(self) -> tuple[Signal, ...]:
        return tuple(signal for signal in self._report.evidence.signals if self._is_about_them(signal))

    @lazy
    def wrote(self) -> tuple[Quotation, ...]:
        return self._report.thread.written_by(self._person)

    @lazy
    def _person(self) -> Person:
        return self._report.person(self._address)

    def _is_about_them(self, signal: Signal) -> bool:
        ownership = self._report.ownership
        if not signal.people or ownership.is_anothers(self._address):
            return False
        names = [name_of(name) for name in signal.people]
        full = [name for name in names if len(name) > 1]
        # "Ann" and "Mrs Lee" in a letter to Ann Lee are she.
        rest = [name for name in names if len(name) == 1 and not any(name[0] in whole for whole in full)]
        owned = ownership.names_of(self._address)
        return bool(full or rest) and all(name in owned or self._person.is_called(name) for name in full + rest)

    def _find(self, kind: RiskKind) -> RecipientRisk | None:
        match kind:
            case RiskKind.SLIP:
                return self._slip()
            case RiskKind.AUTOCOMPLETE:
                return self._autocomplete()
            case RiskKind.ADDED_TO_THREAD:
                return self._added_to_thread()
            case RiskKind.OTHER_PERSON:
                return self._other_person()
            case RiskKind.OWN_ADDRESS:
                return self._own_address()
            case RiskKind.VISIBLE_STRANGERS:
                return None if self._organisation.is_internal(self._address) else self._report.strangers
            case _:
                assert_never(kind)

    def _slip(self) -> RecipientRisk | None:
        report, address = self._report, self._address
        if not report.envelope.sender:  # a bounce goes to an address that nobody typed
            return None
        return report.ask(
            RiskKind.SLIP,
            lambda it: report.slips.find(address, report.new_recipients(it), it, lambda: report.gist(it)),
            lambda: report.slips.without_history(address),
        )

    def _autocomplete(self) -> RecipientRisk | None:
        report = self._report
        return report.ask(RiskKind.AUTOCOMPLETE, lambda it: report.autocomplete(it).risk(self._address), lambda: None)

    def _added_to_thread(self) -> RecipientRisk | None:
        report, thread = self._report, self._report.thread
        if self._organisation.is_internal(self._address) or not (thread.values or thread.signals):
            return None
        if thread.has(self._person) or report.ownership.is_theirs(self._address):
            return None
        unmeant = [it for it in thread.signals if it.name not in self.confirmed_topics and it not in self.about_them]
        if not (thread.values or unmeant) or report.ask(RiskKind.ADDED_TO_THREAD, self._was_in_thread, bool):
            return None
        is_colleague = party_of(self._address, self._organisation) in parties(
            list(thread.addresses), self._organisation
        )
        reason = f"{self._address} was not on the earlier mail, which is quoted and holds personal data."
        is_deliberate = is_colleague or is_forward(report.lesson)  # a forward is meant for someone new
        return RecipientRisk(RiskKind.ADDED_TO_THREAD, 0.3 if is_deliberate else 0.6, reason)

    def _was_in_thread(self, history: History) -> bool:
        people = set(history.marks([self._sender, self._address]))
        return any(people.issubset(history.thread(mark)) for mark in self._report.gist(history).thread)

    def _other_person(self) -> RecipientRisk | None:
        report, address = self._report, self._address
        if self._organisation.is_internal(address):
            return None
        if report.ownership.is_anothers(address):
            reason = f"The message holds one person's record, and {address} is on record as another person's."
            return RecipientRisk(RiskKind.OTHER_PERSON, 0.95, reason)
        if not self._organisation.is_freemail(address) or not self._person.name or report.ownership.is_theirs(address):
            return None
        if not report.documents.of_another(self._person, report.senders):
            return None
        reason = f"The message holds one person's document, and {address} names another person."
        return RecipientRisk(RiskKind.OTHER_PERSON, 0.85, reason)

    def _own_address(self) -> RecipientRisk | None:
        report = self._report
        if not self._organisation.is_freemail(self._address):
            return None
        owners = report.senders
        if self._address not in report.visible:  # a mailbox that forwards leaves its own address in the header
            owners = [*owners, *map(report.person, filter(self._organisation.owns, report.visible[:CIRCULAR]))]
        if not any(map(self._person.is_also, owners)):
            return None
        # It is seldom a mistake, so it ranks below the risks that are.
        return RecipientRisk(RiskKind.OWN_ADDRESS, LIKELY, f"{self._address} seems to be the sender's private address.")
