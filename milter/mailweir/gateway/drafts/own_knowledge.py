"""What one person's draft may be judged by.

A check leaves no trace, so she could try guesses without end. Any answer that hung on the index, the ledger or a
colleague's mail would confirm one, even a bare "pass". These views leave all of that out.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mailweir.core.addresses import mailbox_of
from mailweir.core.evidence import Envelope
from mailweir.core.groups import Groups
from mailweir.core.history import Contact, Destination, History, Marks
from mailweir.core.knowledge import BayesKnowledge, LedgerValue


@dataclass(frozen=True, slots=True, repr=False)
class CommonKnowledge:
    """A site's models, without its records of people. Its history is for `OwnHistory` to narrow."""

    bayes: BayesKnowledge
    topics: Mapping[str, bytes]
    groups: Groups
    history: History | None
    records: None = None

    def bayes_totals(self) -> tuple[int, int]:
        return self.bayes.bayes_totals()

    def bayes_counts(self, tokens: Collection[int]) -> NDArray[np.int32]:
        return self.bayes.bayes_counts(tokens)

    def ledger_values(self, types: Mapping[str, str]) -> list[LedgerValue]:
        return []

    def purposes(self, values: Collection[str]) -> Mapping[str, Collection[str]]:
        return {}


class OwnHistory:
    """The history as far as the sender took part in it: her correspondents, their firms, and her threads."""

    def __init__(self, history: History, envelope: Envelope) -> None:
        self._history = history
        self._sender = mailbox_of(envelope.sender)
        self._recipients = [mailbox_of(address) for address in envelope.recipients]

    def marks(self, texts: Iterable[str]) -> Marks:
        return self._history.marks(texts)

    def new_among(self, addresses: Collection[str]) -> set[str]:
        return set(addresses) - {address for address, contact in self._hers(addresses).items() if contact.sent}

    def destinations(self, names: Collection[str]) -> Mapping[str, Destination]:
        return self._narrowed(self._history.destinations(names), self._recipients)

    def destinations_like(self, names: Collection[str]) -> Mapping[str, Destination]:
        found = self._history.destinations_like(names)
        local_parts = [name.rpartition("@")[0] for name in names if not name.startswith("@")]
        meant = [local + domain for domain in found if domain.startswith("@") for local in local_parts]
        return self._narrowed(found, [*self._recipients, *meant])

    def contacts(self, owner: str, addresses: Collection[str], handles: Collection[str] = ()) -> Mapping[str, Contact]:
        return self._history.contacts(owner, addresses, handles) if owner == self._sender else {}

    def thread(self, mark: int) -> Marks:
        members = self._history.thread(mark)
        return members if self.marks([self._sender])[0] in members else ()

    def _hers(self, addresses: Collection[str]) -> dict[str, Contact]:
        found = self._history.contacts(self._sender, addresses) if addresses else {}
        return {address: found[address] for address in addresses if address in found}

    def _narrowed(self, found: Mapping[str, Destination], witnesses: Iterable[str]) -> dict[str, Destination]:
        """A domain stays if she has written to one of the `witnesses` there."""
        asked = {name for name in found if not name.startswith("@")}
        asked |= {address for address in witnesses if _domain(address) in found}
        hers = {address: contact for address, contact in self._hers(asked).items() if contact.sent}
        known = {domain: found[domain] for domain in map(_domain, hers) if domain in found}
        for address in hers.keys() & found.keys():
            contact, destination = hers[address], found[address]
            # What colleagues have sent to one person would tell who is a patient.
            topics = destination.topics if destination.sent <= contact.sent else ()
            known[address] = replace(destination, sent=contact.sent, received=contact.received, topics=topics)
        return known


def _domain(address: str) -> str:
    return "@" + address.rpartition("@")[2]
