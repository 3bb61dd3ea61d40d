"""The worst mistake is a frequent contact with the very same name. Real mail has too few, so they are made."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from random import Random
from typing import Self

from mailweir.core.addresses import domain_of
from mailweir.core.history import Contact, Destination, Marks
from mailweir.train.recipients.mistakes import Trial


class Namesake:
    """A view of the history in which one contact has taken the name of the recipient who was meant."""

    def __init__(self, trial: Trial, meant: Contact, other: Contact) -> None:
        domain = domain_of(other.address)
        local, _, own_domain = meant.address.rpartition("@")
        self.address = f"{local}@{'namesake.example' if domain == own_domain else domain}"
        self.meant = meant.address
        self.lesson = trial.replacing(meant.address, self.address).lesson
        self.thread = trial.history.thread
        self._history, self._real = trial.history, other.address
        self._contact = replace(other, address=self.address, name=meant.name, greetings=meant.greetings)

    @classmethod
    def of(cls, trial: Trial, random: Random) -> Self | None:
        contacts = dict(trial.history.contacts(trial.lesson.sender, trial.book))
        known = [contacts.pop(address) for address in trial.lesson.recipients if address in contacts]
        if not known or not contacts:
            return None
        (other,) = random.choices(list(contacts.values()), [contact.sent for contact in contacts.values()])
        namesake = cls(trial, random.choice(known), other)
        return None if namesake.address in (*trial.lesson.recipients, trial.lesson.sender) else namesake

    def marks(self, texts: Iterable[str]) -> Marks:
        return self._history.marks(self._real if text == self.address else text for text in texts)

    def destinations(self, names: Collection[str]) -> Mapping[str, Destination]:
        found = self._history.destinations([*names, self._real])
        return {**found, self.address: found[self._real]}

    def contacts(self, owner: str, addresses: Collection[str], handles: Collection[str] = ()) -> Mapping[str, Contact]:
        found = self._history.contacts(owner, addresses, handles)
        return {it: contact for it, contact in found.items() if it != self._real} | {self.address: self._contact}
