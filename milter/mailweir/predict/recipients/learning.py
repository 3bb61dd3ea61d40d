"""How a message changes the history, wherever that is kept."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

from mailweir.core.addresses import domain_of, mailbox_of
from mailweir.core.history import Contact, Destination, Lesson, Marks
from mailweir.predict.recipients.gist import MANNER, MOST_WORDS, Gist

# A message to more people than this is a circular: it shows that they exist, and nothing of what they talk about.
CIRCULAR = 25
PACE_SECONDS = 14 * 86400  # after which a message counts half
_WORDS, _GREETINGS, _THREADS, _COMPANIONS, _GROUPS, _CROWDS, _MEMBERS = 160, 8, 12, 40, 10, 24, 60
_MANNERS, _OWN_MANNERS = 32 * MANNER, 128 * MANNER
_SELDOM = 3  # messages
_HABIT_STEP = 0.04


class Rows(Protocol):
    """Entries to change in place. Each is made when it is first asked for."""

    def marks(self, texts: Iterable[str]) -> Marks: ...

    def destination(self, name: str) -> Destination: ...

    def contact(self, owner: str, address: str) -> Contact: ...

    def join_thread(self, mark: int, members: Marks) -> None: ...


def latest(new: Marks, old: Marks, most: int) -> Marks:
    return tuple(dict.fromkeys(new + old))[:most] if new else old


def thread_members(new: Marks, old: Marks) -> Marks:
    return latest(new, old, _MEMBERS)


def group_mark(members: Iterable[int]) -> int:
    return sum(members) & 0xFFFFFFFF


def faded(pace: float, seconds: float) -> float:
    return float(pace * 0.5 ** (max(seconds, 0) / PACE_SECONDS))


def rows_changed_by(lesson: Lesson) -> tuple[set[str], set[tuple[str, str]]]:
    """The destinations and the contacts, so that a store can fetch them for many lessons at once."""
    sender, recipients = mailbox_of(lesson.sender), set(map(mailbox_of, lesson.recipients))
    names = {name for address in _counted(lesson) for name in _names_of(address)}
    pairs = {(owner, address) for owner in _readers(lesson) for address in (owner, sender)}
    if not lesson.is_incoming:
        pairs.update((sender, address) for address in (sender, *recipients))
    return names.union(_crowd(lesson)), pairs


def without_outdated_text(lessons: Sequence[Lesson]) -> list[Lesson]:
    """A contact keeps only the words of its last few messages, so those of a flood need not all be read."""
    later: Counter[tuple[str, ...]] = Counter()
    kept = []
    for lesson in reversed(lessons):
        later[people := (lesson.sender, *lesson.recipients)] += 1
        kept.append(lesson if later[people] <= 2 * _WORDS // MOST_WORDS else lesson._replace(opening=""))
    return kept[::-1]


def learn(lesson: Lesson, rows: Rows) -> None:
    gist = Gist(lesson, rows.marks)
    _count_destinations(lesson, rows)
    is_circular = len(gist.recipients) > CIRCULAR
    people = () if is_circular else rows.marks([gist.sender, *gist.recipients])
    for mark in gist.thread if people else ():
        rows.join_thread(mark, people)
    if not lesson.is_incoming:
        _note_outgoing(gist, rows, people)
    for owner in _readers(lesson):
        contact = rows.contact(owner, gist.sender)
        for entry in (contact, rows.contact(owner, owner)):
            entry.received += 1
            entry.received_at = max(entry.received_at, lesson.at)
        _note_content(contact, gist, people)


def _names_of(address: str) -> tuple[str, str]:
    return address, f"@{domain_of(address)}"


def _counted(lesson: Lesson) -> set[str]:
    """A colleague who writes is as real as one who is written to. A stranger who writes is not trusted by that."""
    if lesson.is_incoming:
        return {mailbox_of(lesson.sender)}
    return set(map(mailbox_of, [*lesson.recipients, *{lesson.sender}.intersection(lesson.inside)]))


def _crowd(lesson: Lesson) -> Sequence[str]:
    """Its parties have not seen each other while only colleagues have the message."""
    return lesson.crowd if lesson.is_incoming or not set(lesson.recipients) <= set(lesson.inside) else ()


def _confirmed(lesson: Lesson) -> set[str]:
    return {mailbox_of(it) for it in lesson.doubted if it in lesson.recipients} if lesson.is_released else set()


def _readers(lesson: Lesson) -> set[str]:
    if len(lesson.recipients) > CIRCULAR:
        return set()
    inside = {mailbox_of(address) for address in lesson.inside if address in lesson.recipients}
    return inside - {mailbox_of(lesson.sender)}


def _count_destinations(lesson: Lesson, rows: Rows) -> None:
    sender = _names_of(mailbox_of(lesson.sender))
    confirmed = {name for address in _confirmed(lesson) for name in _names_of(address)}
    for name in {name for address in _counted(lesson) for name in _names_of(address)}:
        destination = rows.destination(name)
        destination.last_at = max(destination.last_at, lesson.at)
        destination.received += name in sender
        if not lesson.is_incoming:
            destination.sent += 1
            destination.is_confirmed |= name in confirmed
    for name, topics in (lesson.topics[address] for address in lesson.recipients if address in lesson.topics):
        destination = rows.destination(name)
        destination.topics = tuple(sorted({*destination.topics, *topics}))
    crowd = rows.marks([" ".join(lesson.crowd)]) if lesson.crowd else ()
    for destination in map(rows.destination, _crowd(lesson)):
        destination.crowds = latest(crowd, destination.crowds, _CROWDS)
        destination.last_at = max(destination.last_at, lesson.at)


def _note_outgoing(gist: Gist, rows: Rows, people: Marks) -> None:
    lesson, owner = gist.lesson, rows.contact(gist.sender, gist.sender)
    _note_sent(owner, lesson.at)
    contacts = [rows.contact(gist.sender, address) for address in gist.recipients if address != gist.sender]
    manner = gist.manner if people and lesson.opening else b""
    owner.manners = (manner + owner.manners)[:_OWN_MANNERS]
    if people and contacts:
        _note_habits(owner, contacts, gist)
    group = (group_mark(rows.marks(contact.address for contact in contacts)),) if len(contacts) > 1 else ()
    confirmed = _confirmed(lesson)
    for contact in contacts:
        _note_sent(contact, lesson.at)
        _note_content(contact, gist, people)
        contact.sent_as = owner.sent
        contact.manners = (manner + contact.manners)[:_MANNERS]
        contact.sent_alone += len(contacts) == 1
        contact.groups = latest(group, contact.groups, _GROUPS)
        contact.is_confirmed |= contact.address in confirmed


def _note_habits(owner: Contact, contacts: Sequence[Contact], gist: Gist) -> None:
    step = max(1 / (owner.sent + 2), _HABIT_STEP)
    owner.seldom += step * (any(0 < contact.sent <= _SELDOM for contact in contacts) - owner.seldom)
    if gist.greets_by_name:
        greeted = [contact for contact in contacts if gist.greets(contact)]
        owner.misgreeted += _HABIT_STEP * ((not greeted) - owner.misgreeted)
        first = (greeted or contacts)[0]
        first.greetings = latest(gist.marks(gist.greeting), first.greetings, _GREETINGS)


def _note_sent(contact: Contact, at: float) -> None:
    contact.pace = faded(contact.pace, at - contact.sent_at) + faded(1, contact.sent_at - at)
    contact.sent += 1
    contact.sent_at = max(contact.sent_at, at)


def _note_content(contact: Contact, gist: Gist, people: Marks) -> None:
    contact.name = gist.names.get(contact.address, contact.name)
    if people:
        contact.words = latest(gist.words, contact.words, _WORDS)
        contact.threads = latest(gist.thread, contact.threads, _THREADS)
        if len(people) > 2:
            contact.companions = latest(people, contact.companions, _COMPANIONS)
