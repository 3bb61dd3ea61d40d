"""Reads a message, gathers the facts that the policy asks for, and applies it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from mailweir.core.addresses import addresses_in
from mailweir.core.content import Content
from mailweir.core.errors import ConfigError
from mailweir.core.evidence import DETAILS, Analyser, Envelope, Evidence
from mailweir.core.garbage_collection import garbage_collection_paused
from mailweir.core.history import History
from mailweir.core.knowledge import SiteKnowledge
from mailweir.core.limits import Limits
from mailweir.core.masked_text import mask_sensitive
from mailweir.core.predictions import Prediction
from mailweir.core.recipients import RecipientReport
from mailweir.core.settings import Settings
from mailweir.core.yaml_file import did_you_mean
from mailweir.detect import TYPES, Detectors
from mailweir.detect.detectors.known import KnownValues
from mailweir.extract import Extractor
from mailweir.extract.reading import Reading
from mailweir.policy import Organisation, Policy, load_policy
from mailweir.policy.facts import Answers, Fact, Facts, Question
from mailweir.policy.verdict import Verdict
from mailweir.predict import Predictor
from mailweir.predict.recipients import RecipientCheck
from mailweir.predict.topics import Topics
from mailweir.scanner.stages import StagedEvidence, Tools

# Stands in when a message names nobody, so that the answer is the cautious one.
ANYONE_OUTSIDE = "anyone@outside.invalid"

Headers = Sequence[tuple[str, str]]


class Scanner:
    """Scans messages under one policy. Threads may share it."""

    def __init__(
        self,
        policy: str | Path | Policy = "default",
        *,
        domains: Iterable[str] = (),
        external_recipients: Iterable[str] = (),
        freemail_domains: Iterable[str] = (),
        model: str | Path | None = None,
        limits: Limits | None = None,
        site: SiteKnowledge | None = None,
        monitor: bool = False,
        history: bool = True,
    ) -> None:
        self.use_organisation(Organisation(tuple(domains), tuple(external_recipients), tuple(freemail_domains)))
        self.policy = policy if isinstance(policy, Policy) else load_policy(policy)
        self.use_site(site)
        self._monitor = monitor
        self._uses_history = history
        self._extractor = Extractor(limits or Limits())
        self._predictor = Predictor.load(Path(model) if model else None)
        self.use_policy(self.policy)

    @classmethod
    def from_settings(cls, settings: Settings, policy: Policy | None = None, site: SiteKnowledge | None = None) -> Self:
        try:
            return cls(
                policy or settings.policy,
                domains=settings.domains,
                external_recipients=settings.external_recipients,
                freemail_domains=settings.freemail_domains,
                model=settings.model,
                limits=settings.limits,
                site=site,
                monitor=settings.monitor,
                history=settings.history,
            )
        except ConfigError as error:
            raise settings.located(error) from error

    def use_organisation(self, organisation: Organisation) -> None:
        self.organisation = organisation
        self.recipients = RecipientCheck(organisation)

    def use_policy(self, policy: Policy) -> None:
        self._detectors = Detectors(policy.detectors)
        self._identifier_types = frozenset({*TYPES, *(each.type for each in policy.detectors)} - DETAILS)
        self.policy = policy.with_groups(self._groups)

    def use_site(self, site: SiteKnowledge | None) -> None:
        self._known = KnownValues(site.records) if site and site.records else None
        self._analysers: Sequence[Analyser] = (Topics(site),)
        self._groups = site.groups if site else {}
        self.policy = self.policy.with_groups(self._groups)
        self.site = site

    @property
    def history(self) -> History | None:
        return self.site.history if self.site and self._uses_history else None

    def check(self, policy: Policy | None = None) -> None:
        """Raise ConfigError if this policy, or the one in use, names a topic that the site has not taught."""
        if problems := self._unknown_topics(policy or self.policy):
            raise ConfigError(*problems)

    def warnings(self) -> list[str]:
        """What the policy asks for and the site lacks."""
        missing = self.policy.indexes - (self._known.names if self._known else set())
        indexes = [
            f"The policy names the index '{name}', which does not exist; see `mailweir index`."
            for name in sorted(missing)
        ]
        groups = [
            f"The group '{name}' has not been loaded from the directory, so its rules apply to anyone, and its "
            "exceptions to no one. A gateway loads it; give other commands the data folder."
            for name in sorted(self.policy.unloaded_groups)
        ]
        return self._unknown_topics(self.policy) + indexes + groups

    def _unknown_topics(self, policy: Policy) -> list[str]:
        known = [name for analyser in self._analysers for name in analyser.names]
        advice = "; teach it with `mailweir train --topic`, and give this command the data folder"
        return [
            f"{policy.files[-1]}: unknown topic '{name}'{did_you_mean(name, known) or advice}"
            for name in sorted(policy.topics.difference(known))
        ]

    def scan(self, raw: bytes, sender: str | None = None, recipients: Sequence[str] | None = None) -> Verdict:
        """Judge a message. The sender and the recipients default to those in its headers."""
        evidence = self.examine(raw)
        if isinstance(recipients, str):
            recipients = [recipients]
        return self.decide(evidence, stated_envelope(evidence.headers, sender, recipients))

    def examine(self, raw: bytes) -> Evidence:
        content = self._extractor.read_message(raw)
        del raw  # in a worker this is the last reference, and a large message's memory is needed again
        return self.examine_content(content)

    def examine_if_simple(self, raw: bytes) -> Evidence | None:
        """None when the message holds a file, which would mean waiting for a worker process."""
        content = self._extractor.read_simple_message(raw)
        return None if content is None else self.examine_content(content)

    def remember(self, logos: Mapping[object, Reading]) -> None:
        """Take over pictures that another process has read."""
        self._extractor.remember(logos)

    def examine_content(self, content: Content, predictions: Mapping[str, Prediction] | None = None) -> Evidence:
        tools = Tools(self._detectors, self._identifier_types, self._predictor, self._analysers, self._known, self.site)
        return StagedEvidence(content, tools, predictions)

    def decide(self, evidence: Evidence, envelope: Envelope, history: History | None = None) -> Verdict:
        """Gather the facts that the policy asks for, and then apply it. `history` stands in for the site's."""
        policy, site = self.policy, self.site
        screening = policy.screen(evidence, envelope, self.organisation)
        report = self.recipients.assess(evidence, envelope, history or self.history, site.records if site else None)
        risks = [report.of(address).risk(kind) for address, kind in policy.first_questions(screening)]
        if not policy.may_act(screening, filter(None, risks)):
            return Verdict(evidence, envelope, policy.pass_all(envelope), report)
        facts = self._facts(evidence, policy.questions(screening), report)
        with garbage_collection_paused():
            decision = policy.decide(screening, facts, monitor=self._monitor)
        return Verdict(evidence, envelope, decision, report)

    def _facts(
        self, evidence: Evidence, questions: Mapping[str, frozenset[Question]], report: RecipientReport
    ) -> Facts:
        facts = Facts({address: Answers.to(asked, report.of(address)) for address, asked in questions.items() if asked})
        if questions and self._known and evidence.known:
            facts = facts._replace(owned=self._known.owned(evidence.known, list(questions)))
        if self.site and any(Fact.PURPOSES in asked for asked in questions.values()):
            facts = facts._replace(purposes=self.site.purposes({finding.value for finding in evidence.findings}))
        return facts

    def mask_values(self, text: str) -> str:
        return mask_sensitive(text, self._detectors.find_in_text(text))

    def close(self) -> None:
        self._extractor.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def stated_envelope(headers: Headers, sender: str | None = None, recipients: Sequence[str] | None = None) -> Envelope:
    """The envelope of a stored message: what is given, and the rest from its headers."""
    if sender is None:
        sender = next(iter(addresses_in(headers, "from")), "")
    return Envelope(sender, tuple(recipients or addresses_in(headers, "to", "cc", "bcc") or [ANYONE_OUTSIDE]))
