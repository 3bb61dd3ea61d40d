"""The person behind an address, as far as the address and its display name tell."""

from itertools import pairwise

from mailweir.core.addresses import addresses_in, mailbox_of
from mailweir.core.lazy import lazy
from mailweir.predict.recipients.names import (
    Name,
    is_personal_name,
    is_same_person,
    local_words,
    name_of,
    person_named_by,
    spells,
)


class Person:
    def __init__(self, address: str, display_name: str) -> None:
        self.address = mailbox_of(address)
        self._shown = name_of(display_name)

    @lazy
    def name(self) -> Name:
        """Empty unless it is clear. The address counts first, since a mail merge can put any name before it."""
        return person_named_by(self.address) or (self._shown if is_personal_name(self._shown) else ())

    def is_called(self, name: Name) -> bool:
        if spells(self.address, name):
            return True
        is_shown_rightly = not person_named_by(self.address) or spells(self.address, self._shown)
        return is_shown_rightly and is_same_person(self._shown, name)

    def is_author(self, introduced_as: str) -> bool:
        """Whether the line above a quotation gives it to this person: by her address, or else by her full name."""
        if addresses := addresses_in([("from", introduced_as.replace("[", "<").replace("]", ">"))], "from"):
            return {mailbox_of(address) for address in addresses} == {self.address}
        # "On 4 May 2026, at 10:15, Ann Lee wrote:" has other words on both sides of the name.
        words = name_of(introduced_as.replace(",", " "))
        pairs = [pair for one, other in pairwise(words) for pair in ((one, other), (other, one))]
        return any(map(self.is_called, pairs)) or (len(self._shown) > 1 and " ".join(self._shown) in " ".join(words))

    def is_also(self, colleague: "Person") -> bool:
        """Whether this is another address of hers."""
        words = local_words(colleague.address)
        names = (colleague.name, colleague._shown if spells(colleague.address, colleague._shown) else (), words)
        letters = "".join(local_words(self.address))
        return any(
            self.is_called(name) or (len(name[0]) > 2 and letters == name[0] + name[-1][0])
            for name in names
            if len(name) > 1 and len(name[-1]) > 1
        )
