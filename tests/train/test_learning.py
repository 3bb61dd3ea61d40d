from itertools import combinations
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from mailweir.core.errors import ConfigError
from mailweir.predict import TYPES
from mailweir.predict.classifier.windows import ID_COUNT, SLOTS
from mailweir.predict.topics.taught import word_hashes
from mailweir.train.classifier.apriori import mine_rules
from mailweir.train.classifier.corpus import read_samples, split
from mailweir.train.classifier.damage import training_damage
from mailweir.train.classifier.fitting import gradient, loss, untrained
from mailweir.train.classifier.labelled import Labelled, Span
from mailweir.train.classifier.measuring import misses_at
from mailweir.train.classifier.planting import Planter
from mailweir.train.classifier.spots import Spots, training_spots
from mailweir.train.papers.bier import errors
from mailweir.train.papers.geng import information_gain
from tests.train.archives import write_mbox


def samples(path, most=1000):
    return read_samples([path], most, lambda: None)


def test_apriori_finds_the_rules_that_trying_everything_finds():
    random = Random(0)
    messages = [frozenset(kind for kind in "abcde" if random.random() < bias) for bias in [0.1, 0.7] * 150]

    def count(kinds):
        return sum(set(kinds) <= message for message in messages)

    expected = {
        (frozenset(given), then): (together / 300, together / count(given), together / count(given) * 300 / count(then))
        for size in range(1, 5)
        for given in combinations("abcde", size)
        for then in set("abcde") - set(given)
        if (together := count((*given, then))) >= 10 and together / count(given) >= max(0.6, 1.5 * count(then) / 300)
    }
    assert len(expected) > 10
    assert {rule[:2]: rule[2:] for rule in mine_rules(messages)} == expected


def test_a_handful_of_messages_makes_no_rule():
    assert mine_rules([frozenset("ab")] * 9 + [frozenset()] * 90) == ()


def test_an_address_that_the_detectors_left_out_is_not_taught_as_harmless():
    def taught(text):
        return len(training_spots([Labelled(text)], Planter(0), 0, lambda: None).labels)

    assert taught("Quill Hall, B3817\nDayton, Ohio 45402") == 0
    assert taught("Quill Hall, B3817\nextension 45402") > 0


def test_the_gradient_is_the_slope_of_the_loss():
    generator = np.random.default_rng(0)
    network = untrained(8)
    network = type(network)(*(generator.normal(0, 0.2, array.shape).astype(np.float32) for array in network))
    spots = Spots(generator.integers(ID_COUNT, size=(5, SLOTS)).astype(np.uint16), generator.random((5, 6)) < 0.5)
    for array, slopes in zip(network, gradient(network, spots), strict=True):
        steepest = np.unravel_index(np.abs(slopes).argmax(), slopes.shape)
        before = loss(network, spots)
        array[steepest] += 0.001
        assert (loss(network, spots) - before) / 0.001 == pytest.approx(slopes[steepest], rel=0.05)
        array[steepest] -= 0.001


@pytest.mark.parametrize(
    ("shape", "by"), [({"mailboxes": 60}, "mailbox"), ({"senders": 60}, "sender"), ({"mailboxes": 2}, "thread")]
)
def test_the_split_keeps_the_coarsest_groups_that_it_can_apart(tmp_path, shape, by):
    mail = split(samples(write_mbox(tmp_path / "mail.mbox", 300, **shape)))
    groups = [{getattr(sample, by) for sample in side} for side in mail[1:]]
    assert mail.by == by
    assert all(groups) and len(set().union(*groups)) == sum(map(len, groups))


def test_copies_of_one_message_cannot_be_split(tmp_path):
    with pytest.raises(ConfigError, match="nearly all the same"):
        split(samples(write_mbox(tmp_path / "mail.mbox", 1)) * 300)


def test_a_large_archive_is_drawn_from_end_to_end(tmp_path):
    drawn = samples(write_mbox(tmp_path / "mail.mbox", 200, senders=200), most=40)
    assert len(drawn) == 40
    assert 10 < sum(int(sample.sender.partition("@")[0].removeprefix("writer")) >= 100 for sample in drawn) < 30


def test_spans_follow_their_values_when_these_are_rewritten():
    text = Labelled("a 12 b 345 c", (Span(2, 4, "phone"), Span(3, 6, "card"), Span(7, 10, "money")))
    result = text.rewritten(lambda _, value: "*".join(value))
    assert result.text == "a 1*2 b 3*4*5 c"
    assert [result.text[span.start : span.end] for span in result.spans] == ["1*2", "3*4*5"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(TYPES), st.text(st.sampled_from("0189 @.$\\\naé") | st.characters()), st.integers())
def test_any_value_can_be_damaged_and_a_seed_repeats_it(kind, value, seed):
    assert training_damage(kind, value, Random(seed)) == training_damage(kind, value, Random(seed))


def test_a_seed_repeats_what_is_planted():
    first, second = (
        [planter.planted(kind, "some host text") for kind in TYPES] for planter in (Planter(5), Planter(5))
    )
    assert first == second
    assert all(kind in text.types for kind, text in zip(TYPES, first, strict=True))


def test_information_gain_is_one_bit_for_a_telling_word_and_none_for_an_idle_one():
    words = csr_array([[1, 1], [1, 0], [0, 1], [0, 0]])
    assert information_gain(words, np.array([True, True, False, False])) == pytest.approx([1, 0])


def test_a_tie_with_the_threshold_counts_as_a_miss():
    scores = np.array([0.0, 0.0, 0.0, 0.0, 0.9])
    assert misses_at(scores, np.array([False, False, False, True, True]), 0.1) == (1, 2)


def test_unsure_counts_as_an_error():
    scores, is_pii = np.array([0.95, 0.5, 0.5, 0.1]), np.array([True, True, False, False])
    assert errors(scores, is_pii, 0.2, 0.9) == ((2, 4), (1, 2), (1, 2))


def test_planted_money_keeps_its_dollar_sign():
    planter = Planter(0)
    assert any(planter.phrase("money", "en_US").text.count("$") for _ in range(50))


def test_accents_saved_apart_from_their_letters_give_the_same_words():
    assert word_hashes("U\u0308bernahme").tolist() == word_hashes("Übernahme").tolist()
