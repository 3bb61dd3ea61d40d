"""A new address that is one slip of the finger or the eye away from a known one."""

import re
from collections.abc import Callable, Iterator, Mapping, Set
from functools import lru_cache

from mailweir.core.addresses import Organisation, domain_of
from mailweir.core.freemail import LARGEST
from mailweir.core.history import Contact, Destination, History
from mailweir.core.recipients import RecipientRisk, RiskKind
from mailweir.predict.recipients.gist import Gist
from mailweir.predict.recipients.likeness import is_one_slip, skeleton
from mailweir.predict.recipients.names import is_given_name, is_listed, local_words

# Shorter names are too close to each other: abc.example and abd.example are both somebody's.
_LONG_NAME = 6
_LONG_LOCAL_PART = 8
_HABIT = 3  # messages, after which a domain is no slip that got through
_MOST_TYPED = 100  # new addresses on one message. More come from a program's list, and each costs a search.
_ENDING = re.compile(r"(?:\.(?:com?|org|net|ac|edu|gov)(?=\.[a-z]{2}\Z))?\.[a-z]+\Z")
_USUAL_ENDINGS = "com org net edu gov mil io eu uk co.uk org.uk ie de at ch fr be nl es it ca us com.au co.nz co.in"
_WITHOUT_DOTS = ("gmail.com", "googlemail.com")  # to which ann.lee and annlee are one
_UNKNOWN = Destination("")
# The default policy holds a clear slip, and a probable or possible one if the message has a file or personal data.
_CLEAR, _LEAST_CLEAR, _PROBABLE, _POSSIBLE, _BARELY, _UNLIKELY = 0.99, 0.9, 0.85, 0.6, 0.55, 0.3


class Slips:
    def __init__(self, organisation: Organisation) -> None:
        self._organisation = organisation
        own = [domain for domain in organisation.domains if "*" not in domain]
        added = [domain for domain in organisation.added_freemail if "*" not in domain]
        self._well_known = (*own, *LARGEST.split(), *added)
        self._well_known_like = lru_cache(4096)(self._find_well_known)

    def without_history(self, address: str) -> RecipientRisk | None:
        meant = self._well_known_like(domain_of(address))
        return _in_domain(address, meant, _LEAST_CLEAR) if meant else None

    def find(self, address: str, new: Set[str], history: History, gist: Callable[[], Gist]) -> RecipientRisk | None:
        """`new` has those of the message's recipients that the history does not know."""
        if address not in new:
            return None
        if len(new) > _MOST_TYPED:
            return self.without_history(address)
        domain = f"@{domain_of(address)}"
        near = history.destinations_like([address, domain])
        risks = list(self._in_known_address(address, near, history, gist))
        if not self._is_established(domain[1:], near) or self._organisation.is_freemail(address):
            risks += _with_another_ending(address, history, gist)
        if not self._is_established(domain[1:], near):
            risks += filter(None, [self.without_history(address)])
            risks += _in_known_domain(address, near)
        return max(risks, key=lambda risk: risk.probability, default=None)

    def _is_established(self, domain: str, near: Mapping[str, Destination]) -> bool:
        known = near.get(f"@{domain}", _UNKNOWN)
        return known.is_confirmed or known.received > 0 or known.sent >= _HABIT or self._is_real(f"@{domain}")

    def _is_real(self, address: str) -> bool:
        return self._organisation.owns(address) or self._organisation.is_freemail(address)

    def _find_well_known(self, domain: str) -> str | None:
        if self._is_real(f"@{domain}"):
            return None
        return next((known for known in self._well_known if _is_slip_of(domain, known, shortest=5)), None)

    def _in_known_address(
        self, address: str, near: Mapping[str, Destination], history: History, gist: Callable[[], Gist]
    ) -> Iterator[RecipientRisk]:
        local, _, domain = address.rpartition("@")
        parts = [name.rpartition("@") for name in near]
        same_domain = [f"{one}@{at}" for one, _, at in parts if one and at == domain and is_one_slip(local, one)]
        if domain in _WITHOUT_DOTS:
            same_domain = [it for it in same_domain if it.replace(".", "") != address.replace(".", "")]
        domains = [at for one, _, at in parts if not one and is_one_slip(domain, at)]
        # A slip that once got through must not cast doubt on the real domain.
        is_real = self._is_established(domain, near)
        elsewhere = [f"{local}@{at}" for at in domains if not is_real or self._is_established(at, near)]
        known = {name: near[name] for name in same_domain}
        known.update(history.destinations(elsewhere) if elsewhere else {})
        candidates = sorted((found for found in known.values() if found.sent), key=lambda found: -found.sent)
        if not candidates:
            return
        message = gist()
        contacts = history.contacts(message.sender, [found.name for found in candidates])
        # An address that wrote to us, or that the text gives, was not typed. That does not clear an impostor's.
        is_in_text = re.search(rf"(?<![\w.-]){re.escape(address)}", message.lesson.opening.lower())
        was_given = is_in_text or address in history.destinations([address])
        for found in candidates:
            contact = contacts.get(found.name) or Contact(found.name)
            whose = "the sender has" if contact.sent else "colleagues have"
            reason = f"{address} is new, and one slip away from {found.name}, which {whose} written to."
            if domain_of(found.name) != domain:
                probability = self._in_another_domain(domain, domain_of(found.name), contact, near)
            elif skeleton(address) == skeleton(found.name) and not _may_be_wrong(found):
                probability = _CLEAR
            elif was_given or found.name in message.recipients:
                probability = _UNLIKELY
            else:
                probability = self._in_local_part(address, found, contact, len(same_domain))
            if _may_be_wrong(found) and _is_correction(address, contact, message):
                probability = _UNLIKELY
            yield RecipientRisk(RiskKind.SLIP, probability, reason, found.name)

    def _in_another_domain(self, domain: str, meant: str, contact: Contact, near: Mapping[str, Destination]) -> float:
        tries = _tries(domain, near)
        if tries and _tries(meant, near) <= _HABIT * tries and not self._is_real(f"@{domain}"):
            return _UNLIKELY  # a sibling, which is written to as well
        return _CLEAR if contact.sent or skeleton(domain) == skeleton(meant) else _PROBABLE

    def _in_local_part(self, address: str, known: Destination, contact: Contact, neighbours: int) -> float:
        local, meant = address.rpartition("@")[0], known.name.rpartition("@")[0]
        # Tickets, students and private mailboxes are numbered, and colleagues differ by an initial.
        is_numbered = _without_digits(local) == _without_digits(meant)
        if is_numbered and (neighbours > 1 or known.sent < 2 or not contact.sent):
            return _UNLIKELY
        if local[1:] == meant[1:] and is_listed(local[1:].lstrip("._")):
            return _UNLIKELY
        # Among all the customers of a large provider, some are always that close.
        is_freemail, is_short = self._organisation.is_freemail(address), len(meant) < _LONG_LOCAL_PART
        if not contact.sent:
            return _UNLIKELY if is_freemail or is_short or _is_untried(known) or local[1:] == meant[1:] else _POSSIBLE
        if len(meant) < 4 or _is_another_name(address, known.name):
            return _POSSIBLE
        is_established = contact.sent >= _HABIT or contact.received or known.is_confirmed
        return _CLEAR if is_established and not is_numbered and not (is_freemail and is_short) else _PROBABLE


def _with_another_ending(address: str, history: History, gist: Callable[[], Gist]) -> Iterator[RecipientRisk]:
    """As .com for .co.uk. The other one may be the same firm's, but is as often a stranger's."""
    name = _ENDING.sub("", address)
    others = {name, *(f"{name}.{ending}" for ending in _USUAL_ENDINGS.split())} - {address}
    known = [found.name for found in history.destinations(others).values() if not _may_be_wrong(found)]
    for contact in history.contacts(gist().sender, known).values() if known else ():
        if contact.sent and contact.address not in gist().recipients:
            reason = f"{address} is new, and ends otherwise than {contact.address}, which the sender has written to."
            yield RecipientRisk(RiskKind.SLIP, _BARELY, reason, contact.address)


def _in_known_domain(address: str, near: Mapping[str, Destination]) -> Iterator[RecipientRisk]:
    domain = domain_of(address)
    for known in sorted(near.values(), key=lambda known: -known.sent):
        meant = known.name[1:]
        if known.name.startswith("@") and known.sent > _HABIT * _tries(domain, near) and _is_slip_of(domain, meant):
            if known.sent >= _HABIT or skeleton(domain) == skeleton(meant):
                yield _in_domain(address, meant, _LEAST_CLEAR)
            else:
                yield _in_domain(address, meant, _UNLIKELY if _is_untried(known) else _POSSIBLE)


def _tries(domain: str, near: Mapping[str, Destination]) -> int:
    return near.get(f"@{domain}", _UNKNOWN).sent


def _in_domain(address: str, meant: str, probability: float) -> RecipientRisk:
    local, _, domain = address.rpartition("@")
    return RecipientRisk(RiskKind.SLIP, probability, f"{domain} is one slip away from {meant}.", f"{local}@{meant}")


def _is_untried(destination: Destination) -> bool:
    return destination.sent == 1 and not destination.received and not destination.is_confirmed


def _may_be_wrong(destination: Destination) -> bool:
    return destination.sent < _HABIT and not destination.received and not destination.is_confirmed


def _is_another_name(address: str, known: str) -> bool:
    """Mary and Marc Phillips are two people."""
    words, known_words = local_words(address), local_words(known)
    return len(words) > 1 and words[1:] == known_words[1:] and words != known_words and is_given_name(words[0])


def _is_correction(address: str, known: Contact, message: Gist) -> bool:
    """Whether the known address was the slip: its message is sent on, or the new one spells the names right."""
    if message.is_forward and set(message.thread) & set(known.threads):
        return True
    words, known_words = local_words(address), local_words(known.address)
    return len(words) == len(known_words) > 1 and all(map(is_listed, words)) and not all(map(is_listed, known_words))


def _is_slip_of(domain: str, known: str, shortest: int = _LONG_NAME) -> bool:
    if not is_one_slip(domain, known):
        return False
    (name, _, ending), (known_name, _, known_ending) = domain.rpartition("."), known.rpartition(".")
    if name == known_name:
        return not len(ending) == len(known_ending) == 2  # one firm in two countries
    if domain[2:] == known[2:] and known[2:3] == "." and known.count(".") > 1:
        return skeleton(domain) == skeleton(known)  # the same, as uk.firm.example and us.firm.example
    return max(map(len, known_name.split("."))) >= shortest or skeleton(domain) == skeleton(known)


def _without_digits(text: str) -> str:
    return "".join(character for character in text if not character.isdigit())
