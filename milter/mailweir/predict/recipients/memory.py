"""A history that lives in memory, for replaying an archive."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from zlib import crc32

from mailweir.core.history import Contact, Destination, Lesson, Marks
from mailweir.predict.recipients import learning
from mailweir.predict.recipients.gist import handles_of
from mailweir.predict.recipients.likeness import MOST_WITH_A_KEY, keys_near, keys_of

MOST_ENTRIES = 400_000  # some 400 MB


class MemoryHistory:
    """When it is full, it forgets the half that it heard of longest ago."""

    def __init__(self, most_entries: int = MOST_ENTRIES) -> None:
        self._most_entries = most_entries
        self._destinations: dict[str, Destination] = {}
        self._contacts: dict[tuple[str, str], Contact] = {}
        self._threads: dict[int, Marks] = {}
        self._by_likeness: defaultdict[str, list[Destination]] = defaultdict(list)
        self._by_handle: defaultdict[tuple[str, str], dict[str, Contact]] = defaultdict(dict)
        self._unlisted: list[tuple[str, Contact, str | None]] = []

    def learn(self, lesson: Lesson) -> None:
        learning.learn(lesson, self)
        for owner, contact, name in self._unlisted:
            if contact.name != name:
                self._list(owner, contact)
        self._unlisted.clear()
        if len(self._destinations) + len(self._contacts) + len(self._threads) > self._most_entries:
            self._forget_older_half()

    def marks(self, texts: Iterable[str]) -> Marks:
        return tuple([crc32(text.encode(errors="replace")) for text in texts])  # nothing is stored, so no key is needed

    def destination(self, name: str) -> Destination:
        if (destination := self._destinations.pop(name, None)) is None:
            destination = Destination(name)
            self._index(destination)
        self._destinations[name] = destination
        return destination

    def contact(self, owner: str, address: str) -> Contact:
        known = self._contacts.pop((owner, address), None)
        contact = self._contacts[owner, address] = known or Contact(address)
        self._unlisted.append((owner, contact, known.name if known else None))
        return contact

    def join_thread(self, mark: int, members: Marks) -> None:
        self._threads[mark] = learning.thread_members(members, self._threads.pop(mark, ()))

    def new_among(self, addresses: Collection[str]) -> set[str]:
        return {it for it in addresses if it not in self._destinations or not self._destinations[it].sent}

    def destinations(self, names: Collection[str]) -> Mapping[str, Destination]:
        return {name: self._destinations[name] for name in names if name in self._destinations}

    def destinations_like(self, names: Collection[str]) -> Mapping[str, Destination]:
        lists = (self._by_likeness.get(key, [])[:MOST_WITH_A_KEY] for name in names for key in keys_near(name))
        return {found.name: found for found in chain(*lists, self.destinations(names).values()) if found.sent}

    def contacts(self, owner: str, addresses: Collection[str], handles: Collection[str] = ()) -> Mapping[str, Contact]:
        found = {address: self._contacts[owner, address] for address in addresses if (owner, address) in self._contacts}
        for handle in handles:
            found.update(self._by_handle.get((owner, handle), ()))
        return found

    def thread(self, mark: int) -> Marks:
        return self._threads.get(mark, ())

    def _index(self, destination: Destination) -> None:
        for key in keys_of(destination.name):
            self._by_likeness[key].append(destination)

    def _list(self, owner: str, contact: Contact) -> None:
        for handle in handles_of(contact.address, contact.name):
            self._by_handle[owner, handle][contact.address] = contact

    def _forget_older_half(self) -> None:
        self._destinations = dict(list(self._destinations.items())[len(self._destinations) // 2 :])
        self._contacts = dict(list(self._contacts.items())[len(self._contacts) // 2 :])
        self._threads = dict(list(self._threads.items())[len(self._threads) // 2 :])
        self._by_likeness.clear()
        self._by_handle.clear()
        for destination in self._destinations.values():
            self._index(destination)
        for (owner, _), contact in self._contacts.items():
            self._list(owner, contact)
