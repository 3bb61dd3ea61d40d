"""The history of who writes to whom: what a message teaches it, and the read-only protocol that scans ask."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

from mailweir.core.errors import MailweirError


class HistoryAway(MailweirError):
    """The history's database does not answer."""


class WouldWait(Exception):
    """The answer is not in memory, and the question came from an event loop. Decide again in a thread."""


class Lesson(NamedTuple):
    """What one message teaches. It holds words of the message, so it is stored only sealed."""

    sender: str
    recipients: Sequence[str]  # those who got it
    at: float
    is_incoming: bool = False
    inside: Sequence[str] = ()  # those of the sender and the recipients who belong to the organisation
    header: Mapping[str, str] = {}  # From, To, Cc and Subject, by their names in lower case
    opening: str = ""  # the start of the body
    files: str = ""  # their names
    topics: Mapping[
        str, tuple[str, Sequence[str]]
    ] = {}  # by recipient, the destination that this confirms, and for what
    crowd: Sequence[str] = ()  # the outside parties that it showed to each other
    doubted: Sequence[str] = ()  # the recipients who seemed to be the wrong ones
    is_released: bool = False  # a person was asked, and so has confirmed those

    def only(self, recipients: Collection[str]) -> Self:
        return self._replace(recipients=tuple(recipients))

    def __repr__(self) -> str:
        return f"Lesson({len(self.recipients)} recipients)"


# Keyed hashes of words, addresses or subjects, the latest first.
Marks = tuple[int, ...]


@dataclass(slots=True, repr=False)
class Destination:
    """An address, or a domain written `@domain`, as the whole organisation knows it."""

    name: str
    sent: int = 0
    received: int = 0
    last_at: float = 0
    is_confirmed: bool = False
    topics: tuple[str, ...] = ()
    crowds: Marks = ()  # those in which it was shown


@dataclass(slots=True, repr=False)
class Contact:
    """One correspondent of one of the organisation's people. The owner's own entry counts all her mail."""

    address: str
    name: str = ""
    sent: int = 0
    sent_alone: int = 0  # to nobody else
    received: int = 0
    sent_at: float = 0
    received_at: float = 0
    pace: float = 0  # the messages sent, each counting less the longer before `sent_at` it went
    # The owner's habits: how often of late she wrote to someone seldom written to, and greeted someone else.
    seldom: float = 0.5
    misgreeted: float = 0.3
    is_confirmed: bool = False
    words: Marks = ()
    greetings: Marks = ()
    threads: Marks = ()
    companions: Marks = ()
    groups: Marks = ()  # each stands for all the recipients of one message
    sent_as: int = 0  # the number, among all the owner's messages, of the latest that went to it
    manners: bytes = b""  # those of the messages sent, the latest first


class History(Protocol):
    """Addresses are given by their `mailbox_of`. All but `marks` may raise HistoryAway or WouldWait."""

    def marks(self, texts: Iterable[str]) -> Marks:
        """The keyed hashes, of 32 bits, by which the history knows these."""

    def new_among(self, addresses: Collection[str]) -> set[str]:
        """Those that no mail from the organisation has reached. The cheapest question."""

    def destinations(self, names: Collection[str]) -> Mapping[str, Destination]: ...

    def destinations_like(self, names: Collection[str]) -> Mapping[str, Destination]:
        """Some that were written to, and among them these and those that are one slip away."""

    def contacts(self, owner: str, addresses: Collection[str], handles: Collection[str] = ()) -> Mapping[str, Contact]:
        """Some of the owner's contacts, and among them these and those who have one of these handles."""

    def thread(self, mark: int) -> Marks:
        """Those who took part in messages with this subject."""
