"""Evidence whose costly stages run when a rule, a mask or a record first needs them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from mailweir.core.content import Content, Part, PartRole, Status
from mailweir.core.evidence import Analyser, Evidence
from mailweir.core.findings import Finding
from mailweir.core.knowledge import SiteKnowledge
from mailweir.core.lazy import lazy
from mailweir.core.masked_text import hidden_spans, known_values, mask_values, spans_of
from mailweir.core.predictions import BayesResult, Conflict, Prediction
from mailweir.core.signals import Signal
from mailweir.detect import Detectors
from mailweir.detect.detectors.known import KnownValues
from mailweir.detect.engine.pipeline import Search
from mailweir.predict import Predictor, bayes_verdict
from mailweir.predict.bayes import MIN_MESSAGES

# Our own names for parts, and those that mail programs give to the pictures in a signature.
_SAYS_NOTHING = re.compile(
    r"subject|headers|routing|names|preamble|(?:(?:html )?body|attachment)(?: \d\d?)?"
    r"|(?:image|logo)\d{0,3}\.(?:png|jpe?g|gif)"
)


class Tools(NamedTuple):
    """What the stages work with. A message keeps the ones that it began with, whatever is reloaded meanwhile."""

    detectors: Detectors
    identifier_types: frozenset[str]
    predictor: Predictor
    analysers: Sequence[Analyser]
    records: KnownValues | None
    site: SiteKnowledge | None


class StagedEvidence(Evidence):
    """Every answer is the one that a full scan gives. It belongs to one thread at a time."""

    def __init__(self, content: Content, tools: Tools, predictions: Mapping[str, Prediction] | None = None) -> None:
        self.parts, self.headers, self.attachments, self.labels = content
        self.known, self.known_in = {}, {}
        self._tools = tools
        if predictions:
            self.predictions = predictions
        # An index weighs each value by all the others, and any value may stand in a file's name.
        if index := tools.records:
            findings, self.known = index.recognise(list(self.findings))
            self.findings, self.known_in = tuple(findings), index.by_index(self.known)
        if PartRole.NAMES in [part.role for part in content.parts]:
            self._mask_paths()

    @lazy
    def _search(self) -> Search | None:
        """None once it has given all its findings. Mail that no rule is about is not searched at all."""
        return self._tools.detectors.search(self.parts, self._tools.records)

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        search, self._search = self._search, None
        return tuple(search.findings()) if search else ()

    @lazy
    def identifiers(self) -> Sequence[Finding]:
        return self.findings_of(self._tools.identifier_types)

    def findings_of(self, types: Collection[str]) -> Sequence[Finding]:
        return self._search.findings(types) if self._search else super().findings_of(types)

    def findings_in(self, part: Part) -> Sequence[Finding]:
        return self._search.findings_in(part) if self._search else super().findings_in(part)

    def may_hold(self, types: frozenset[str], count: int, in_quoted_headers: bool = True) -> bool:
        return self._search.may_hold(types, count, in_quoted_headers) if self._search else True

    def possible_values(self, words: Collection[str], numbers: Collection[str]) -> Sequence[str]:
        return self._search.possible_values(words, numbers) if self._search else super().possible_values(words, numbers)

    @lazy
    def predictions(self) -> Mapping[str, Prediction]:
        return self._tools.predictor.predict(self.parts)

    @lazy
    def conflicts(self) -> tuple[Conflict, ...]:
        return self._tools.predictor.conflicts(self.parts, self.predictions, self.findings, self.suspected_numbers)

    @lazy
    def suspected_numbers(self) -> Sequence[Conflict]:
        return self._tools.predictor.suspected_numbers(self.parts, lambda: self.findings)

    @lazy
    def bayes(self) -> BayesResult | None:
        site = self._tools.site
        return (
            bayes_verdict(self.parts, self.findings, site)
            if site and min(site.bayes_totals()) >= MIN_MESSAGES
            else None
        )

    @lazy
    def signals(self) -> tuple[Signal, ...]:
        return tuple([signal for analyser in self._tools.analysers for signal in analyser.analyse(self)])

    @lazy
    def subject_spans(self) -> tuple[tuple[int, int], ...]:
        return tuple(self._sensitive_spans(self.subject.text)) if self.subject else ()

    def _sensitive_spans(self, text: str) -> list[tuple[int, int]]:
        return [span for analyser in self._tools.analysers for span in analyser.sensitive_spans(text)]

    def _mask_paths(self) -> None:
        """Paths hold the names of files and sheets, and paths reach logs and reports."""
        names = {name for part in self.parts for name in part.path.split("/") if not _SAYS_NOTHING.fullmatch(name)}
        if not names:
            return
        known = known_values(self.findings, "".join(part.path for part in self.parts))
        masked = {name: self._masked(name, known) for name in names}
        paths = {part: "/".join(masked.get(name, name) for name in part.path.split("/")) for part in self.parts}
        if renamed := {part: replace(part, path=path) for part, path in paths.items() if path != part.path}:
            self.parts = tuple(renamed.get(part, part) for part in self.parts)
            self.findings = tuple(f._replace(part=renamed[f.part]) if f.part in renamed else f for f in self.findings)

    def _masked(self, name: str, known: Collection[str]) -> str:
        spans = spans_of(self._tools.detectors.find([Part("", Status.READ, name, PartRole.NAMES)]))
        return mask_values(name, spans + hidden_spans(self._sensitive_spans(name)), known)
