"""Predictions for a message, and their conflicts with what the detectors found."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from mailweir.core.content import Part
from mailweir.core.findings import Confidence, Finding
from mailweir.core.predictions import RARE_TYPES, Conflict, ConflictSource, Prediction
from mailweir.predict.classifier.judged import Judged
from mailweir.predict.classifier.model import SHIPPED, TYPES, Model, Rule, predicted_type
from mailweir.predict.classifier.network import probabilities
from mailweir.predict.classifier.suspects import Suspect, suspects
from mailweir.predict.classifier.thinning import thinned
from mailweir.predict.classifier.windows import PART_BREAK, Windows, readable, windows

_LOW = Confidence.LOW
_LEAST_SUSPICION = 0.01
_NOTHING = {kind: Prediction(kind, 0.0) for kind in TYPES}


class Predictor:
    """Holds no state but its model, so threads may share one."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._broken_by = lru_cache(256)(self._find_broken)  # mail has few different sets of types
        slopes, intercepts, thresholds, values_a_line = (array.tolist() for array in model.calibration)
        self._calibration = list(zip(TYPES, slopes, intercepts, values_a_line, strict=True))
        self._thresholds = dict(zip(TYPES, thresholds, strict=True))

    @classmethod
    def load(cls, path: Path | None = None) -> "Predictor":
        """Open a model file, by default the shipped one."""
        return cls(Model.load(Path(path or SHIPPED)))

    @cached_property
    def version(self) -> str:
        return self.model.version

    def predict(self, parts: Sequence[Part]) -> dict[str, Prediction]:
        """For each type, the chance that it is present and the likeliest spot."""
        parts = readable(parts)
        blocks = list(map(self._best_spots, windows(PART_BREAK.join(map(thinned, parts)))))
        if not blocks:
            return dict(_NOTHING)
        best = blocks[0]
        for block in blocks[1:]:
            best = [(*max(old[:2], new[:2]), old[2] + new[2]) for old, new in zip(best, block, strict=True)]
        return {
            kind: Prediction(kind, _probability(top * slope + intercept), lines * values, *_locate(parts, start))
            for (kind, slope, intercept, values), (top, start, lines) in zip(self._calibration, best, strict=True)
        }

    def _best_spots(self, found: Windows) -> list[tuple[float, int, float]]:
        """For each type: the top score, where it is, and the sum of the lines' probabilities."""
        scores = self.model.network.scores(found.ids)
        by_line = np.maximum.reduceat(scores, found.opens_line.nonzero()[0])
        counts = np.add.reduce(probabilities(by_line)).tolist()
        return [
            (scores.item(row, column), found.starts.item(row), counts[column])
            for column, row in enumerate(scores.argmax(0).tolist())
        ]

    def suspected_numbers(self, parts: Sequence[Part], findings: Callable[[], Sequence[Finding]]) -> list[Conflict]:
        """The conflicts about cards and identity numbers. Ordinary mail needs neither the network nor `findings`."""
        best: dict[str, Conflict] = {}
        judged: Judged | None = None
        found: set[str] = set()
        for part in readable(parts):
            for suspect in suspects(thinned(part), found):
                probability = self._probability_of(suspect)
                rival = best.get(suspect.type)
                if probability < (rival.probability if rival else _LEAST_SUSPICION):
                    continue
                judged = judged or Judged(findings())
                found.update(judged.found)
                if not judged.settles(part, suspect):
                    best[suspect.type] = Conflict(
                        suspect.type, ConflictSource.CLASSIFIER, probability, part, suspect.start
                    )
        return [best[kind] for kind in RARE_TYPES if kind in best]

    def _probability_of(self, suspect: Suspect) -> float:
        network, slopes, intercepts = self.model.numbers
        return _probability(
            (network.scores(suspect.ids[None]) * slopes + intercepts).item(RARE_TYPES.index(suspect.type))
        )

    def conflicts(
        self,
        parts: Sequence[Part],
        predictions: Mapping[str, Prediction],
        findings: Sequence[Finding],
        suspected: Sequence[Conflict] | None = None,
    ) -> tuple[Conflict, ...]:
        """The types that the classifier or a rule expects, and that have no finding above `low`.

        A caller that has the `suspected_numbers` already may pass them.
        """
        examples = {finding.type: finding for finding in findings if finding.confidence > _LOW}
        found = {predicted_type(finding) for finding in examples.values()}
        conflicts = [
            Conflict(kind, ConflictSource.CLASSIFIER, prediction.probability, prediction.part, prediction.start)
            for kind, prediction in predictions.items()
            if prediction.probability >= self._thresholds[kind] and kind not in found and kind not in RARE_TYPES
        ]
        conflicts += self.suspected_numbers(parts, lambda: findings) if suspected is None else suspected
        for rule in self._broken_by(frozenset(examples)):
            _, _, _, part, start = predictions.get(rule.then) or Prediction(rule.then, 0.0)
            conflicts.append(Conflict(rule.then, ConflictSource.ASSOCIATION, rule.confidence, part, start, str(rule)))
        return tuple(conflicts)

    def _find_broken(self, types: frozenset[str]) -> list[Rule]:
        """For each missing type, the most confident rule that expects it."""
        broken: dict[str, Rule] = {}
        for rule in self.model.rules:
            if rule.raises_conflicts and rule.then not in types and rule.given <= types:
                broken.setdefault(rule.then, rule)
        return list(broken.values())


def _probability(log_odds: float) -> float:
    """For six numbers, plain arithmetic is quicker than numpy."""
    return math.tanh(log_odds / 2) / 2 + 0.5


def _locate(parts: Sequence[Part], start: int) -> tuple[Part, int]:
    for part in parts:
        if start < len(part.text):
            break
        start -= len(part.text) + len(PART_BREAK)
    return part, start
