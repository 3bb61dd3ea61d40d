"""Applies a loaded policy to the evidence from one message."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import lru_cache, partial, reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from mailweir.core.addresses import ANY, EXTERNAL, FREEMAIL, INTERNAL, NOBODY, AddressBook, Labels, Organisation, parse
from mailweir.core.evidence import DETAILS, Envelope, Evidence
from mailweir.core.findings import CustomDetector
from mailweir.core.groups import Groups, Members
from mailweir.core.predictions import RARE_TYPES
from mailweir.core.recipients import RecipientRisk, RiskKind
from mailweir.policy import measures
from mailweir.policy.allowances import Allow, Ignore
from mailweir.policy.case import Case, Message, View
from mailweir.policy.conditions import LOGIN, Condition
from mailweir.policy.decision import Action, Decision, RecipientDecision, Way, strictness
from mailweir.policy.evaluation import Evaluation, Standing
from mailweir.policy.facts import NO_ANSWERS, NO_FACTS, Fact, Facts, Question
from mailweir.policy.fields import LDAP
from mailweir.policy.groups import cautious_exception, cautious_rules, directory_names
from mailweir.policy.index import Index, bits, positions
from mailweir.policy.rules import ActiveRule
from mailweir.policy.schema import Test

_PASSES = RecipientDecision()
_EVERY_ENTRY = -1
_NO_ORGANISATION = Organisation()
_NOTHING: frozenset[str] = frozenset()
_INSIDE, _OUTSIDE, _NOBODY = frozenset({ANY, INTERNAL}), frozenset({ANY, EXTERNAL}), frozenset({NOBODY})


class Screening(NamedTuple):
    """A message on its way to a decision. Recipients whom no rule is about are left out of its mappings."""

    evidence: Evidence
    envelope: Envelope
    organisation: Organisation
    measured: measures.Measured
    entries: Mapping[str, int]  # the rules and exceptions that may apply, as in an Index


class Policy:
    """A checked policy, from `load_policy`. Deciding changes nothing in it, so threads may share one."""

    def __init__(
        self,
        *,
        version: str,
        files: tuple[Path, ...],
        members: Mapping[str, set[str]],
        detectors: tuple[CustomDetector, ...],
        purposes: Mapping[str, Condition],
        ignore: Sequence[Ignore],
        allow: Sequence[Allow],
        rules: Sequence[ActiveRule],
        tests: tuple[Test, ...],
        warnings: tuple[str, ...],
        loaded: Groups | None = None,
    ) -> None:
        """`members` gives each group's canonical entries. The last of `files` is the one that was asked for."""
        self._members, self._written_allow, self._written_rules, self._written_ignore = members, allow, rules, ignore
        self._loaded = loaded = loaded or {}
        names = directory_names(members)
        self.directory_groups = frozenset[str]().union(*names.values())  # their distinguished names
        self.unloaded_groups = self.directory_groups - loaded.keys()
        if unloaded := {group for group, own in names.items() if own & self.unloaded_groups}:
            allow = [cautious_exception(entry, unloaded) for entry in allow]
            rules = [each for rule in rules for each in cautious_rules(rule, unloaded)]
        self.version = version
        self.files = files
        self.detectors = detectors
        self.allow = allow
        self.rules = rules
        self.tests = tests
        self.warnings = warnings
        self.owned_headers = frozenset(name.lower() for rule in rules for name, _ in rule.headers)
        self._purposes = purposes
        self._ignore = [entry.covers for entry in ignore]

        conditions = [rule.condition for rule in rules] + [entry.condition for entry in allow]
        self._rule_bits = (1 << len(rules)) - 1  # in each index the rules come first, then the exceptions
        self._acting_bits = self._rule_bits | bits(bool(entry.deliver) for entry in allow) << len(rules)
        self._first_bits = self._acting_bits & ~bits(bool(condition.held) for condition in conditions)
        self._detail_bits = bits(condition.reads_details() for condition in conditions)
        self._detail_bits |= bits(not DETAILS.isdisjoint(entry.types) for entry in allow) << len(rules)
        self._predicting_bits = bits(condition.reads_predictions() for condition in conditions)
        self._predicting_bits |= bits(not set(entry.conflicts) <= set(RARE_TYPES) for entry in allow) << len(rules)
        self._conditions = conditions
        needs = [rule.condition.needs("content") for rule in rules] + [entry.needs() for entry in allow]
        self._by_content = Index([[one for one in each if not any(map(measures.is_of_facts, one))] for each in needs])
        self._by_facts = Index([[one for one in each if all(map(measures.is_of_facts, one))] for each in needs])
        self._telling_risks = [
            {kind for one in each for kind in RiskKind if measures.RISK + kind in one} for each in needs
        ]
        self._questions = [frozenset(condition.questions()) for condition in conditions]
        for position, entry in enumerate(allow, len(rules)):
            self._questions[position] |= {Fact.QUOTES} if entry.quoted else set()
        self._weighing_bits = bits(RiskKind.AUTOCOMPLETE in questions for questions in self._questions)
        self._by_sender = Index([condition.needs("sender") for condition in conditions])
        self._by_recipient = Index([condition.needs("recipient") for condition in conditions])
        self._book = _address_book([*conditions, *purposes.values()], members, loaded)
        self._logins = [(group, loaded[name].logins) for group, own in names.items() for name in own & loaded.keys()]
        self._has_own_freemail = FREEMAIL in members  # which replaces the built-in group
        inner = [one for condition in conditions for one in condition.walk()]
        self.asks_for_purposes = any(Fact.PURPOSES in questions for questions in self._questions)
        self.ways = frozenset[Way]().union(*(rule.ways for rule in rules), *(entry.deliver for entry in allow))
        self.indexes = {name for one in inner for check in (one.finds, one.records) if check for name in check.index}
        topics = [*(one.topic.name for one in inner if one.topic), *(entry.topics for entry in allow)]
        self.topics = frozenset[str]().union(*topics) - {ANY}

    def with_groups(self, groups: Groups) -> "Policy":
        """This policy with the members that the directory last gave. Any other group of its counts as never loaded."""
        loaded = {name: groups[name] for name in self.directory_groups & groups.keys()}
        if loaded == self._loaded:
            return self
        return Policy(
            version=self.version,
            files=self.files,
            members=self._members,
            detectors=self.detectors,
            purposes=self._purposes,
            ignore=self._written_ignore,
            allow=self._written_allow,
            rules=self._written_rules,
            tests=self.tests,
            warnings=self.warnings,
            loaded=loaded,
        )

    def screen(self, evidence: Evidence, envelope: Envelope, organisation: Organisation) -> Screening:
        """Rule out what cannot match. Where no rule is about these parties, the content is not looked at."""
        by_sender = _for_sender(self, organisation, envelope.sender)
        entries = {
            address: possible
            for address in envelope.recipients
            if (possible := by_sender & _for_recipient(self, organisation, address)) & self._acting_bits
        }
        if not entries:
            return Screening(evidence, envelope, organisation, (), entries)
        inside = _NO_ORGANISATION if self._has_own_freemail else organisation  # that group may name colleagues
        measured = measures.of_content(self._by_content.measures, evidence, envelope, inside)
        by_content = _for_content(self, measured)
        # Weighing a recipient against the sender's history costs more than all stages of a scan.
        for bit, condition in _members(self, by_content & self._weighing_bits & reduce(or_, entries.values())):
            if condition.is_ruled_out(evidence):
                by_content ^= bit
        for address in entries:
            entries[address] &= by_content
        return Screening(evidence, envelope, organisation, measured, entries)

    def questions(self, screening: Screening) -> dict[str, frozenset[Question]]:
        """The facts that a decision needs about each recipient."""
        return {address: _questions(self, possible) for address, possible in screening.entries.items()}

    def first_questions(self, screening: Screening) -> list[tuple[str, RiskKind]]:
        """Those that `may_act` needs. They settle most mail."""
        entries = screening.entries.items()
        return [(address, kind) for address, possible in entries for kind in _first_questions(self, possible)]

    def may_act(self, screening: Screening, risks: Iterable[RecipientRisk]) -> bool:
        """False if the message surely passes as it is, given the risks that the first questions found."""
        return bool(self._left(screening, measures.of_facts(risks, owned=1), self._first_bits))

    def _left(self, screening: Screening, of_facts: measures.Measured, among: int) -> int:
        left = _for_facts(self, of_facts) & reduce(or_, screening.entries.values(), 0) & among
        for bit, condition in _members(self, left & self._detail_bits):
            if not condition.is_ruled_out(screening.evidence):
                break  # the costly stages must run, and then the index rules out the rest
            left ^= bit
        return left

    def decide(
        self, screening: Screening, facts: Facts = NO_FACTS, *, monitor: bool = False, today: date | None = None
    ) -> Decision:
        """The decision for each envelope recipient. With `monitor`, holds and blocks are only recorded."""
        evidence, envelope, organisation, measured, entries = screening
        risks = (risk for answers in facts.recipients.values() for risk in answers.risks)
        left = self._left(screening, measures.of_facts(risks, len(facts.owned)), _EVERY_ENTRY)
        if not left & self._first_bits:
            return self.pass_all(envelope)
        with_predictions = bool(left & self._predicting_bits)
        if with_details := bool(left & self._detail_bits):
            left &= self._by_content.possible(dict(measured) | measures.of_details(evidence, with_predictions))
        entries = {
            address: possible & left for address, possible in entries.items() if possible & left & self._acting_bits
        }
        message = self._message(evidence, envelope, organisation, facts)
        view = View.of(evidence, with_details, with_details and with_predictions)
        evaluation = Evaluation(message, view, self._ignore, monitor, today or date.today())
        decided: dict[Standing, RecipientDecision] = {}
        recipients = dict.fromkeys(envelope.recipients, _PASSES)
        for address, possible in entries.items():
            standing = Standing(
                self._destinations(organisation, address),
                facts.owned.get(address, _NOTHING),
                facts.recipients.get(address, NO_ANSWERS),
            )
            if standing not in decided:
                rules = [self.rules[index] for index in positions(possible & self._rule_bits)]
                allow = [self.allow[index] for index in positions(possible >> len(self.rules))]
                decided[standing] = evaluation.decide(standing, rules, allow)
            recipients[address] = decided[standing]
        action = max(decided.values(), key=strictness, default=_PASSES).action
        return Decision(action, recipients, self.version, tuple(sorted(evaluation.headers)))

    def purposes_of(self, evidence: Evidence, envelope: Envelope, organisation: Organisation) -> list[str]:
        """What the data in an incoming message is collected for, by any of its recipients."""
        if not self._purposes:
            return []
        message, view = self._message(evidence, envelope, organisation, NO_FACTS), View.of(evidence)
        destinations = {labels for address in envelope.recipients for labels in message.destinations(address)}
        return [
            name
            for name, condition in self._purposes.items()
            if any(condition.match(Case(message, view, labels)) is not None for labels in destinations)
        ]

    def pass_all(self, envelope: Envelope) -> Decision:
        return Decision(Action.PASS, dict.fromkeys(envelope.recipients, _PASSES), self.version)

    def _message(self, evidence: Evidence, envelope: Envelope, organisation: Organisation, facts: Facts) -> Message:
        sender, login = self._sender_labels(envelope.sender, organisation), self._login_labels(envelope.login)
        return Message(evidence, facts, envelope.recipients, sender, login, partial(_destinations, self, organisation))

    def _labels(self, address: str, organisation: Organisation) -> Labels:
        labels = self._book.labels(parse(address))
        return labels | {FREEMAIL} if not self._has_own_freemail and organisation.is_freemail(address) else labels

    def _sender_labels(self, sender: str, organisation: Organisation) -> Labels:
        if not sender:
            return _NOBODY | {ANY}
        return self._labels(sender, organisation) | (_INSIDE if organisation.owns(sender) else _OUTSIDE)

    def _login_labels(self, login: str) -> Labels:
        if not login:
            return _NOBODY
        groups = (group for group, logins in self._logins if login.lower() in logins)
        return self._book.labels(parse(login)) | {ANY, LOGIN + login.lower(), *groups}

    def _destinations(self, organisation: Organisation, address: str) -> tuple[Labels, ...]:
        """The labels for each place where mail to `address` could end up."""
        parsed = parse(address)
        if not parsed.onward:
            return (self._labels(address, organisation) | (_INSIDE if organisation.is_internal(address) else _OUTSIDE),)
        # It may reach any host that it names, or a stranger. Every rule for those applies, and no exception for them.
        hops = {self._labels(hop, organisation) | _OUTSIDE for hop in (address, *parsed.onward)}
        return tuple({_OUTSIDE, *hops})


# The same few addresses, and the same few sets of rules, come again and again.
@lru_cache(1024)
def _for_sender(policy: Policy, organisation: Organisation, sender: str) -> int:
    return policy._by_sender.possible(dict.fromkeys(policy._sender_labels(sender, organisation), 1))


@lru_cache(8192)
def _destinations(policy: Policy, organisation: Organisation, address: str) -> tuple[Labels, ...]:
    return policy._destinations(organisation, address)


@lru_cache(8192)
def _for_recipient(policy: Policy, organisation: Organisation, address: str) -> int:
    destinations = _destinations(policy, organisation, address)
    return policy._by_recipient.possible({label: 1 for labels in destinations for label in labels})


@lru_cache(1024)
def _for_content(policy: Policy, measured: measures.Measured) -> int:
    return policy._by_content.possible(measures.OPEN | dict(measured))


@lru_cache(256)
def _for_facts(policy: Policy, measured: measures.Measured) -> int:
    return policy._by_facts.possible(dict(measured))


@lru_cache(256)
def _members(policy: Policy, entries: int) -> list[tuple[int, Condition]]:
    return [(1 << index, policy._conditions[index]) for index in positions(entries)]


@lru_cache(256)
def _first_questions(policy: Policy, entries: int) -> list[RiskKind]:
    return sorted({kind for index in positions(entries & policy._first_bits) for kind in policy._telling_risks[index]})


@lru_cache(256)
def _questions(policy: Policy, entries: int) -> frozenset[Question]:
    return frozenset[Question]().union(*(policy._questions[index] for index in positions(entries)))


def _address_book(conditions: Sequence[Condition], members: Mapping[str, set[str]], loaded: Groups) -> AddressBook:
    entries: dict[str, list[str]] = {}
    for label in {label for condition in conditions for label in condition.labels()}:
        for entry in [label] if "@" in label else members.get(label, ()):
            is_directory = entry.startswith(LDAP)
            for each in loaded.get(entry.removeprefix(LDAP), Members()).addresses if is_directory else [entry]:
                entries.setdefault(each, []).append(label)
    return AddressBook(entries)
