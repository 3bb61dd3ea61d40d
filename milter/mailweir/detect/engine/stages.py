"""The built-in detectors in their order, in stages that a search can stop after."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache

from mailweir.detect.detectors import (
    addresses,
    births,
    cards,
    commands,
    credentials,
    ibans,
    identifiers,
    internet,
    money,
    people,
    phone_lists,
    phones,
    sensitive_details,
    specimens,
    titled,
    tokens,
    travel_documents,
)
from mailweir.detect.engine import zones
from mailweir.detect.engine.search import ANYWHERE, Shape, ShapeSet, Vocabulary
from mailweir.detect.engine.searched_text import LOOK_ALIKE, SHARED_CUES, Bound, Chooser, Detector, SearchedText

# From the surest to the least sure: the first to claim a stretch of text keeps it. So nothing that a stage finds
# depends on a later one.
_FOR_PROSE = (
    (
        tokens.DETECTOR,
        commands.DETECTOR,
        travel_documents.DETECTOR,
        ibans.DETECTOR,
        cards.LABELLED,
        identifiers.LABELLED,
        cards.BY_LAYOUT,
        identifiers.BY_LAYOUT,
        credentials.LIKE_ADDRESSES,
        internet.EMAILS,
        credentials.LABELLED,
        titled.DETECTOR,
        specimens.DETECTOR,
    ),
    (births.DETECTOR, internet.IPS),
    (
        money.DETECTOR,
        money.PAY,
        phones.DETECTOR,
        addresses.WITHOUT_DIGITS,
        addresses.DETECTOR,
        sensitive_details.DETECTOR,
    ),
    (people.DETECTOR, births.IN_RECORDS, phone_lists.DETECTOR),
)
_FOR_ROUTING = ((tokens.DETECTOR, ibans.DETECTOR, cards.BY_LAYOUT, identifiers.BY_LAYOUT, specimens.DETECTOR),)


class Stage:
    """Some detectors, with the cues and shapes that call for each."""

    def __init__(self, detectors: Sequence[Detector], shapes: ShapeSet) -> None:
        self.detectors = detectors
        self._shapes = shapes
        # Sets of detectors are integers, with bit n for detector n.
        self._always = sum(it.always << place for place, it in enumerate(detectors))
        self._called_by: dict[object, int] = {}
        for place, it in enumerate(detectors):
            for trigger in (*it.cues, *it.shapes):
                self._called_by[trigger] = self._called_by.get(trigger, 0) | 1 << place
        self._finders = cache(lambda chosen: [it.find for place, it in enumerate(detectors) if chosen >> place & 1])

    def run(self, searched: SearchedText) -> None:
        searched.look_for(self._shapes)
        chosen, called_by = self._always, self._called_by
        for trigger in (*searched.cues, *searched.present):
            if trigger in called_by:
                chosen |= called_by[trigger]
        for find in self._finders(chosen):
            find(searched)


class Plan:
    def __init__(self, stages: Sequence[Sequence[Detector]], *, is_prose: bool) -> None:
        detectors = [detector for stage in stages for detector in stage]
        cues: list[Mapping[str, Iterable[str]]] = [SHARED_CUES, zones.CUES, *(detector.cues for detector in detectors)]
        self.vocabulary = Vocabulary(item for some in cues for item in some.items()) if is_prose else None
        self.columns = _columns(detectors)
        shapes: list[list[Shape]] = [[LOOK_ALIKE] * is_prose, *([] for _ in stages[1:])]
        for number, stage in enumerate(stages):
            for it in stage:
                for shape in it.shapes:
                    # A pass over the whole text costs the same for few shapes as for all, so it is made once.
                    shapes[0 if shape.group == ANYWHERE else number - bool(it.most_by_shapes)].append(shape)
        self.stages = [
            Stage(stage, ShapeSet(own, in_one_pass=not is_prose)) for stage, own in zip(stages, shapes, strict=True)
        ]
        self.bounds = lru_cache(256)(self._bounds)

    def _bounds(self, types: frozenset[str]) -> list[frozenset[Bound]]:
        """Of what is left to find of these types, after each number of stages."""
        wanted = [[it for it in stage.detectors if not types.isdisjoint(it.types)] for stage in self.stages]
        return [
            frozenset(
                it.most_by_shapes if it.most_by_shapes and number == done else it.most
                for number in range(done, len(wanted))
                for it in wanted[number]
            )
            for done in range(len(wanted) + 1)
        ]


def _columns(detectors: Iterable[Detector]) -> dict[str, Chooser]:
    columns: dict[str, Chooser] = {}
    for detector in detectors:
        if shared := columns.keys() & detector.columns.keys():
            raise ValueError(f"two detectors read the columns under the cue {min(shared)!r}")
        columns |= detector.columns
    return columns


@cache
def plan_for(*, is_routing: bool) -> Plan:
    return Plan(_FOR_ROUTING if is_routing else _FOR_PROSE, is_prose=not is_routing)
