"""A scan that skips stages gives what a full one gives."""

import random

import pytest

from mailweir import Scanner
from mailweir.core.evidence import Envelope, Evidence
from mailweir.core.recipients import RecipientRisk, RiskKind
from mailweir.detect import CATALOGUE
from mailweir.policy.case import Case, Message, View
from mailweir.policy.facts import Answers, Facts
from mailweir.policy.sources import shipped_names

PEOPLE = [
    f"{given} {family}" for given in ("Helen", "Jonas", "Claire", "Peter") for family in ("Okafor", "Brandt", "Varga")
]
LINES = [
    *(text for entry in CATALOGUE.values() for text in entry.examples),
    *("Thursday suits me." for _ in range(60)),
    "Kind regards,\nHelen Okafor\n72 Larch Street, Dayton, OH 45402",
    "Dear Mrs Quellmalz,",
    "My Visa is 4539 1488 0343 646x7, expires 04/31",
    "Jonas Brandt was diagnosed with leukaemia and starts chemotherapy on Monday.",
    "\n".join(f"{name}, (415) 555-01{n:02}" for n, name in enumerate(PEOPLE)),
    "\n".join(f"{name}\n{n + 1} Larch Street\nDayton, OH 45402\n" for n, name in enumerate(PEOPLE)),
    " ".join(f"user{n}@far.example" for n in range(50)),
]
SUBJECTS = [
    "Lunch",
    "Quellmalz",
    "Re: Helen Okafor",
    "Order 4155550134",
    "Tr4il-mix!",
    "Chemotherapy results",
    "1,250.00",
]
ENVELOPES = [Envelope("ann@corp.example", (to,)) for to in ("sam@outside.example", "bo@corp.example")]


def in_full(staged):
    fields = ("parts", "findings", "headers", "predictions", "conflicts", "signals", "subject_spans")
    return Evidence(**{name: getattr(staged, name) for name in fields})


def shown(verdict):
    return verdict.action, verdict.subject, verdict.message_id, verdict.explain(), verdict.to_json()


@pytest.mark.parametrize("policy", shipped_names())
def test_verdicts_and_masked_subjects_are_those_of_a_full_scan(policy):
    choose, actions = random.Random(5), set()
    with Scanner(policy, domains=["corp.example"]) as scanner:
        for _ in range(120):
            body = "\n\n".join(choose.sample(LINES, choose.randint(1, 5)))
            raw, envelope = f"Subject: {choose.choice(SUBJECTS)}\n\n{body}\n".encode(), choose.choice(ENVELOPES)
            staged = scanner.decide(scanner.examine(raw), envelope)
            assert shown(staged) == shown(scanner.decide(in_full(scanner.examine(raw)), envelope))
            actions.add(staged.action)
    assert actions >= {"pass", "quarantine"}


def test_history_is_weighed_whenever_that_could_hold_the_message_and_not_for_ordinary_mail():
    choose, envelope, seen = random.Random(6), ENVELOPES[0], set()
    doubted = Answers((RecipientRisk(RiskKind.AUTOCOMPLETE, 0.9, "It is unlike her other mail."),))
    with Scanner(domains=["corp.example"]) as scanner:
        policy, organisation = scanner.policy, scanner.organisation
        [rule] = [rule for rule in policy.rules if rule.id == "wrong-recipient"]

        def is_weighed(body):
            screening = policy.screen(scanner.examine(body.encode()), envelope, organisation)
            return RiskKind.AUTOCOMPLETE in policy.questions(screening)[envelope.recipients[0]]

        for _ in range(200):
            body = "\n" + "\n\n".join(choose.sample(LINES, choose.randint(1, 3)))
            evidence = in_full(scanner.examine(body.encode()))
            message = Message(evidence, Facts(), envelope.recipients, frozenset(), frozenset(), lambda _: ())
            is_held = (
                rule.condition.match(Case(message, View.of(evidence), frozenset({"external"}), doubted)) is not None
            )
            assert is_weighed(body) or not is_held
            seen.add(is_held)
        assert seen == {True, False}
        assert is_weighed("\nJonas Brandt was born on 17 April 1983.\n")
        assert not is_weighed("\nThursday at 12?\n\nKind regards,\nHelen Okafor\nPhone (415) 555-0134\n")


def test_ordinary_mail_is_not_searched_for_names():
    with Scanner(domains=["corp.example"]) as scanner:
        verdict = scanner.scan(b"To: sam@outside.example\nSubject: Lunch\n\nThursday suits me.\n\nHelen Okafor\n")
    assert (verdict.action, verdict.subject) == ("pass", "Lunch")
    assert "findings" not in vars(verdict.evidence)
    assert [finding.type for finding in verdict.findings] == ["person"]


@pytest.mark.parametrize("body", ["Mrs Kettle has called.", "Surname\tRoom\nKettle\t4\nVarga\t5"])
def test_an_ordinary_word_that_is_someones_name_is_masked_in_the_subject(body):
    with Scanner(domains=["corp.example"]) as scanner:
        verdict = scanner.scan(f"To: bo@corp.example\nSubject: Kettle again\n\n{body}\n".encode())
        assert verdict.subject == "****** again"


@pytest.mark.parametrize(
    "subject, body, masked",
    [
        ("Back at 195 Broadway", "Our address is 195 Broadway.", "Back at ******"),
        ("Party 2019-03-07", "She was born on 7 March 2019.", "Party ******"),
        ("HelenOkafor again", "I met Helen Okafor.", "****** again"),
        ("An ton again", "I met Anton.", "****** again"),
        ("for priyanka", "Dear priyanka,\nthanks.", "for ******"),
    ],
)
def test_a_detail_that_only_the_body_gives_away_is_masked_in_the_subject(subject, body, masked):
    with Scanner(domains=["corp.example"]) as scanner:
        assert scanner.scan(f"To: bo@corp.example\nSubject: {subject}\n\n{body}\n".encode()).subject == masked


def test_a_subject_that_a_quoted_header_repeats_does_not_start_the_search_for_names():
    raw = b"To: bo@corp.example\nSubject: Re: Zentrix deal\n\nYes.\n\n> From: Helen Okafor\n> Subject: Zentrix deal\n"
    with Scanner(domains=["corp.example"]) as scanner:
        verdict = scanner.scan(raw)
    assert verdict.subject == "Re: Zentrix deal"
    assert "findings" not in vars(verdict.evidence)


def test_the_addresses_of_a_quoted_header_do_not_start_the_search_for_names():
    everyone = "; ".join(f"{name} <{name.replace(' ', '.')}@far.example>" for name in PEOPLE)
    with Scanner(domains=["corp.example"]) as scanner:
        quoted = scanner.scan(f"\nYes.\n\nFrom: Bo Lind\nTo: {everyone}\nSubject: Lunch\n\nNoon?\n".encode())
        listed = scanner.scan(f"\nThe guests:\n\n{everyone}\n".encode())
    assert quoted.action == "pass" and "findings" not in vars(quoted.evidence)
    assert listed.rules() == ["contact-list"]


def test_mail_that_no_rule_is_about_is_not_searched():
    with Scanner(domains=["corp.example"]) as scanner:
        verdict = scanner.scan(b"From: ann@corp.example\nTo: bo@corp.example\n\nSSN 536-21-4478\n")
    assert verdict.action == "pass" and "_search" not in vars(verdict.evidence)
    assert [finding.type for finding in verdict.findings] == ["us_ssn"]


def test_a_sensitive_subject_or_file_name_is_masked():
    raw = (
        b'Subject: Chemotherapy results\nContent-Disposition: attachment; filename="HIV test result.txt"\n\nSee you.\n'
    )
    with Scanner() as scanner:
        verdict = scanner.scan(raw)
    assert "hemotherapy" not in verdict.subject and "*" in verdict.subject
    assert "HIV" not in str(verdict.to_json())
