"""The checks that compare a message with the mail before it."""

from itertools import islice
from random import Random

import pytest
from faker import Faker
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mailweir.predict.recipients.likeness import is_one_slip, keys_near, keys_of
from mailweir.predict.recipients.memory import MemoryHistory
from tests.predict.recipients.letters import (
    CLIENT,
    NORA,
    OPPONENT,
    Office,
    letter,
    reply_about_the_lease,
    risks,
    scanner,
    weeks_of_work,
)


@pytest.fixture(scope="module")
def office():
    return Office(weeks_of_work())


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("orders@brightwel1.example", "orders@brightwell.example"),
        ("sales@birghtwell.example", "sales@brightwell.example"),
        ("david.coel@client.example", CLIENT),
        ("davidcole@client.example", CLIENT),
        ("david.cole@cllent.exarnple", CLIENT),
        ("David.Cole+lease@Client.Example", None),
        ("dana.cole@client.example", None),
        ("sales@brightwell.example", None),
    ],
)
def test_slips(office, typed, meant):
    verdict = office.judge(letter(typed))
    assert verdict.rules() == ["mistyped-recipient"] * bool(meant)
    assert not meant or risks(verdict)["slip"].instead == meant


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("abc.", min_size=2, max_size=12), st.integers(0, 11), st.sampled_from(["{}@x.example", "@{}"]))
def test_every_slip_shares_a_key_with_its_original(text, at, form):
    before, after = text[:at], text[at:]
    assume(after)
    for slip in (before + after[1:], before + "z" + after, before + "z" + after[1:], before + after[1::-1] + after[2:]):
        assert slip == text or is_one_slip(slip, text)
        assert set(keys_of(form.format(text))) & set(keys_near(form.format(slip)))


def test_writing_to_us_makes_no_address_trusted():
    office, impostor = Office([letter(CLIENT)]), "david.cole@cilent.example"
    for _ in range(5):
        office.deliver(letter(NORA, sender=impostor))
        office.deliver(letter(impostor, "I am away.", Auto_Submitted="auto-replied"))
    verdict = office.judge(letter(impostor))
    assert risks(verdict)["slip"].instead == CLIENT
    assert verdict.report.of(impostor).is_first_contact


def test_a_slip_that_got_through_does_not_become_the_standard():
    office = Office([letter("ann@gmial.com")])
    assert "slip" in risks(office.judge(letter("ben@gmial.com")))
    assert not risks(office.judge(letter("ann@gmail.com")))


@pytest.mark.parametrize(
    ("known", "new"), [("ticket-1041", "ticket-1042"), ("pjones", "wjones"), ("josehp.hart", "joseph.hart")]
)
def test_the_next_number_another_initial_and_a_correction_are_no_slips(known, new):
    office = Office([letter(f"{known}@vendor.example")])
    assert not risks(office.judge(letter(f"{new}@vendor.example")))


@pytest.mark.parametrize(
    ("known", "times", "new"),
    [("r.okafor", 1, "r.okafr"), ("marc.phillips", 5, "mary.phillips"), ("unit.north4", 5, "unit.north7")],
)
def test_a_doubtful_slip_is_held_only_with_a_file(known, times, new):
    office = Office([letter(f"{known}@vendor.example")] * times)
    assert office.judge(letter(f"{new}@vendor.example")).action == "pass"
    assert office.judge(letter(f"{new}@vendor.example", file="Draft 3")).rules() == ["wrong-recipient"]


def test_an_address_that_was_not_typed_for_the_known_one_is_no_slip():
    known, new = "dhill@vendor.example", "hill@vendor.example"
    office = Office([letter(known)] * 3)
    assert risks(office.judge(letter(new, f"Is {known} right?")))["slip"].instead == known
    assert not risks(office.judge(letter(new, f"I was told to write to {new}.")))
    assert not risks(office.judge(letter(f"{new}, {known}")))
    for sender in (new, "dhi1l@vendor.example"):
        office.deliver(letter(NORA, sender=sender))
    assert not risks(office.judge(letter(new)))
    assert office.judge(letter("dhi1l@vendor.example")).rules() == ["mistyped-recipient"]


@pytest.mark.parametrize(
    ("new", "held"), [(98, ["david.coel@client.example", "ann@gmial.com"]), (99, ["ann@gmial.com"])]
)
def test_over_a_hundred_new_addresses_were_not_typed(office, new, held):
    members = [f"member{number}@club.example" for number in range(new)]
    verdict = office.judge(letter(NORA), [OPPONENT, "david.coel@client.example", "ann@gmial.com", *members])
    assert [address for address, it in verdict.decision.recipients.items() if it.action != "pass"] == held


@pytest.mark.parametrize(
    ("known", "new", "is_held"),
    [
        ("ann@client.example.com", "ann@client.example.co.uk", True),
        ("ann@client.example.de", "ann@client.example.org", True),
        ("ann.lee@hotmail.co.uk", "ann.lee@hotmail.com", True),
        ("ann@client.example.com", "ben@client.example.co.uk", False),
        ("ann.lee@gmail.com", "annlee@gmail.com", False),
    ],
)
def test_a_known_address_with_another_ending_is_held_with_a_file(known, new, is_held):
    office = Office([letter(known)] * 3)
    assert office.judge(letter(new)).action == "pass"
    assert office.judge(letter(new, file="Draft")).rules() == ["wrong-recipient"] * is_held


def test_a_sibling_domain_is_no_slip():
    office = Office(map(letter, ["ann@northgas.example", "ben@north-gas.example", *["cy@us.auditors.example"] * 3]))
    assert not risks(office.judge(letter("ann@north-gas.example")))
    assert not risks(office.judge(letter("dee@uk.auditors.example")))


def test_autocomplete_names_the_one_who_was_meant(office):
    assert office.judge(reply_about_the_lease(CLIENT)).action == "pass"
    verdict = office.judge(reply_about_the_lease(OPPONENT))
    assert verdict.rules() == ["wrong-recipient"]
    assert risks(verdict)["autocomplete"].instead == CLIENT
    assert office.judge(reply_about_the_lease(OPPONENT, file=None)).action == "pass"


@pytest.mark.parametrize("greeting", ["", "Hi David,\n\n"])
def test_the_text_alone_tells_namesakes_apart(office, greeting):
    text = f"{greeting}Here is the warehouse lease with the rent review and the landlord's deposit."
    right, wrong = (office.judge(letter(to, text, "Draft", file="Draft 3")) for to in (CLIENT, OPPONENT))
    assert (right.rules(), wrong.rules()) == ([], ["wrong-recipient"])
    assert risks(wrong)["autocomplete"].instead == CLIENT


def test_the_matter_tells_apart_two_people_of_one_given_name():
    chen = "david.chen@freight.example"
    shipping = "Dear David,\n\nThe container, the customs papers and the pallets."
    lease = "Dear David,\n\nThe warehouse lease and the landlord's deposit."
    office = Office([*weeks_of_work(), *(letter(chen, shipping, f"Pallets {day}") for day in range(12))])
    assert risks(office.judge(letter(chen, lease, "Deposit", file="Draft")))["autocomplete"].instead == CLIENT
    assert risks(office.judge(letter(CLIENT, shipping, "Customs", file="List")))["autocomplete"].instead == chen
    assert not risks(office.judge(letter(chen, shipping, "Customs", file="List")))
    assert not risks(office.judge(letter(chen, "Dear David,\n\nHere is our new brochure.", "Brochure", file="New")))


def test_little_history_gives_no_autocomplete_hold():
    assert Office(islice(weeks_of_work(), 28, None)).judge(reply_about_the_lease(OPPONENT)).action == "pass"


def test_a_confirmed_recipient_is_not_asked_about_again():
    office = Office(weeks_of_work())
    for to in (OPPONENT, "david.coel@client.example"):
        assert office.deliver(reply_about_the_lease(to), released=True).action == "quarantine"
        assert office.judge(reply_about_the_lease(to)).action == "pass"


def test_people_who_were_on_a_message_together_are_no_strangers():
    members = [f"info@{name}.example" for name in Faker().get_words_list()[:400:40]]
    office = Office(map(letter, members))
    assert office.judge(letter(", ".join(members))).rules() == ["open-recipient-list"]
    office.deliver(letter(", ".join([NORA, *members[1:4]]), sender=members[0]))
    assert office.judge(letter(", ".join(members))).action == "pass"


def test_a_full_memory_forgets_the_oldest():
    office = Office()
    office.history = MemoryHistory(most_entries=40)
    addresses = [f"{Random(number).randbytes(5).hex()}@client.example" for number in range(60)]
    for address in addresses:
        office.deliver(letter(address))
    assert office.history.new_among([addresses[0], addresses[-1]]) == {addresses[0]}
    assert risks(office.judge(letter(f"x{addresses[-1]}")))["slip"].instead == addresses[-1]


def test_what_only_colleagues_got_or_a_mailbox_sent_on_makes_nobody_known():
    office, members = Office(), [f"info@firm{number}.example" for number in range(10)]
    for raw, delivered in ((letter(", ".join([*members, NORA])), [NORA]), (letter(CLIENT, sender=OPPONENT), [CLIENT])):
        verdict = office.judge(raw)
        office.history.learn(scanner().recipients.lesson(verdict.evidence, verdict.envelope, False).only(delivered))
    assert office.judge(letter(", ".join(members))).rules() == ["open-recipient-list"]
    assert office.history.new_among([CLIENT, OPPONENT]) == {OPPONENT}
