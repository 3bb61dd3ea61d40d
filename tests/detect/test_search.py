"""A search that stops early, and the hints that stand in for shapes, lose nothing."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailweir.core.content import Layout, Part, PartRole, Status
from mailweir.detect import TYPES, Trait, types_with
from mailweir.detect.detectors import money, people
from mailweir.detect.engine.search import ShapeSet, Vocabulary
from mailweir.detect.engine.searched_text import Detector
from mailweir.detect.engine.stages import Plan, Stage, plan_for
from tests.detect.found import DETECTORS, junk, samples, seeded
from tests.detect.made_up import addresses, cards, phones

DETAILS = types_with(Trait.DETAIL)
parts = st.lists(
    st.builds(Part, st.just("file"), st.just(Status.READ), junk, st.sampled_from(PartRole), st.sampled_from(Layout)),
    max_size=2,
)
types = st.sets(
    st.sampled_from(["card", "credential", "us_ssn", "person", "money", "ip", *sorted(DETAILS)]), max_size=4
)


def body(text):
    return [Part("body", Status.READ, text, PartRole.BODY)]


@seeded
@given(parts, types, types)
def test_some_types_are_found_as_in_a_full_search(parts, first, second):
    everything = DETECTORS.find(parts)
    search = DETECTORS.search(parts)
    for asked in (first, second, TYPES):
        assert search.findings(asked) == [finding for finding in everything if finding.type in asked]


@seeded
@given(parts, types)
def test_the_bound_is_never_too_low(parts, asked):
    found = [finding for finding in DETECTORS.find(parts) if finding.type in asked]
    count = len({it if it.type in types_with(Trait.ANONYMOUS) else (it.type, it.value) for it in found})
    assert DETECTORS.search(parts).may_hold(frozenset(asked), count)


@seeded
@given(parts)
def test_one_part_is_found_as_in_a_full_search(parts):
    everything = DETECTORS.find(parts)
    for part in parts:
        assert DETECTORS.search(parts).findings_in(part) == [finding for finding in everything if finding.part is part]


def test_ordinary_mail_is_not_searched_for_names(monkeypatch):
    ran = []
    run = Stage.run
    monkeypatch.setattr(Stage, "run", lambda stage, text: (ran.extend(stage.detectors), run(stage, text)))
    search = DETECTORS.search(body("Dear Helen,\nsee you on 3 May at 10.\n\nRegards,\nTom Reid\n020 7946 0958\n"))
    assert search.findings({"card", "credential"}) == []
    assert not search.may_hold(DETAILS, 10)
    assert ran == list(plan_for(is_routing=False).stages[0].detectors)
    assert search.findings({"person"})
    assert people.DETECTOR in ran


@pytest.mark.parametrize("kind, make", [("address", addresses), ("phone", phones)])
def test_the_count_by_shapes_is_never_too_low(kind, make):
    chance = random.Random(3)
    texts = list(make(chance))
    for _ in range(100):
        parts = body(chance.choice(["\n", ", ", "\n\nTel: "]).join(chance.choices(texts, k=6)))
        count = len({finding.value for finding in DETECTORS.find(parts) if finding.type == kind})
        assert count and DETECTORS.search(parts).may_hold(frozenset([kind]), count)


def test_a_text_full_of_figures_is_not_read_for_a_list(monkeypatch):
    ran = []
    run = Stage.run
    monkeypatch.setattr(Stage, "run", lambda stage, text: (ran.extend(stage.detectors), run(stage, text)))
    report = "".join(f"In week {week} we sold {week * 37} units for ${week},250.\n" for week in range(1, 20))
    search = DETECTORS.search(body(report + "Tom Reid, 72 Larch Street, Dayton, OH 45402, (415) 555-0134\n"))
    assert not search.may_hold(frozenset(["email", "phone", "address"]), 10)
    assert money.DETECTOR not in ran and people.DETECTOR not in ran


def test_hints_lose_no_finding(monkeypatch):
    chance = random.Random(7)
    texts = [text for _, text in samples("examples")]
    texts += [text for make in (addresses, cards, phones) for text in make(chance)]
    texts += [f"Note: {text.replace(' ', chr(10), 1)} and so on" for text in texts]
    with_hints = [DETECTORS.find_in_text(text) for text in texts]
    shapes = {
        id(stage._shapes): {shape for it in stage.detectors for shape in it.shapes}
        for stage in plan_for(is_routing=False).stages
    }
    present = ShapeSet.present
    monkeypatch.setattr(ShapeSet, "present", lambda own, *data: present(own, *data) | shapes[id(own)])
    for text, found in zip(texts, with_hints, strict=True):
        assert [it[:4] for it in DETECTORS.find_in_text(text)] == [it[:4] for it in found], text


def test_cues_of_one_name_merge():
    found = Vocabulary([("pet", ["cat"]), ("pet", ["dog"])]).find(b"a cat and a dog")
    assert found == {"pet": [(2, 5), (12, 15)]}


def test_two_readers_of_one_column_fail_at_start_up():
    detector = Detector(print, ["card"], cues={"pet": ["cat"]}, columns={"pet": lambda _: None})
    with pytest.raises(ValueError, match="two detectors read the columns under the cue 'pet'"):
        Plan([[detector, detector]], is_prose=True)
