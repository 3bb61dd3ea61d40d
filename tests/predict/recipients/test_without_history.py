"""The checks that work from the first message."""

import pytest

from mailweir.core.addresses import Organisation
from mailweir.core.errors import ConfigError
from tests.predict.recipients.letters import NORA, letter, risks, scanner

PAYSLIP = "Payslip December\nEmployee: Pamela Jones\n127 Hughes Road, Leeds LS4 3QT\nNet pay £3,188.42\n"
NUMBER = "My NHS number is 612 847 3008."
CONOR = "conor.blake74@post.example"


def scan(*arguments, recipients=None, **options):
    return scanner().scan(letter(*arguments, **options), recipients=recipients)


def test_private_providers():
    organisation = Organisation(["mail.com"], freemail_domains=["Post.Example"])
    private = ["a@GMail.com", "a@yahoo.co.jp", "a@austin.rr.com", "a@post.example"]
    others = ["a@gmail.com.example", "a@mail.com", "a@client.example"]
    assert list(filter(organisation.is_freemail, private + others)) == private
    with pytest.raises(ConfigError, match=r"freemail_domains: 'a@b\.example' is an address"):
        Organisation(freemail_domains=["a@b.example"])


@pytest.mark.parametrize(
    ("domain", "meant"),
    [
        ("gmial.com", "gmail.com"),
        ("gmail.con", "gmail.com"),
        ("hotrnail.com", "hotmail.com"),
        ("xn--gmil-63d.com", "gmail.com"),
        ("c0rp.example", "corp.example"),
        ("web.dee", "web.de"),
        ("aol.con", "aol.com"),
        ("aon.com", None),
        ("ymail.com", None),
        ("yahoo.dk", None),
        ("client.example", None),
    ],
)
def test_slips_in_a_large_provider_or_our_own_domain(domain, meant):
    found = risks(scan(f"ann@{domain}")).get("slip")
    assert (found and found.instead) == (meant and f"ann@{meant}")


@pytest.mark.parametrize(
    "document",
    [
        PAYSLIP,
        "Mrs Pamela Jones\n127 Hughes Road, Leeds LS4 3QT\n\nDear Mrs Jones,\nYour rent is overdue.\n",
        "Ticket #48213\nCustomer: Pamela Jones\nShe wants her money back.\n",
        "Dear Pamela Jones,\n\nThis confirms your appointment on 12 January.\n",
        "Corp Homes\n1 High Street\n\nPamela Jones\n127 Hughes Road\nLeeds LS4 3QT\n\nDear Madam,\nWe give notice.\n",
        "Re: Pamela Jones, DOB 12/03/1981\n\nThe form is ready.\n",
        "E-ticket\nPassenger: JONES/PAMELA\nSeat 14C\n",
        "Kontoauszug\nKontoinhaberin: Jones, Pamela\nKontostand 1.204,10 EUR\n",
    ],
)
def test_a_document_goes_only_to_its_own_person(document):
    others = ["dawn.obrien43", "dawnobrien", "d.obrien", "peter.jones", "pamela.smith"]
    hers = ["pamela.jones", "pjones84", "jones_pam", "bluefox77", "the.gardeners"]
    doubted = [name for name in others + hers if "other_person" in risks(scan(f"{name}@post.example", file=document))]
    assert doubted == others


@pytest.mark.parametrize(
    ("to", "options", "is_held"),
    [
        ("dawn.obrien@post.example", {"body": "Dear Dawn,\nyours is attached.", "file": PAYSLIP}, True),
        ("Pamela Jones <dawn.obrien@post.example>", {"file": PAYSLIP}, True),
        ("Dawn O'Brien <bluefox77@post.example>", {"file": PAYSLIP}, True),
        ("peer.hornig@post.example", {"body": "Hallo Wolf Kramer,\nIhre IBAN: DE44 5001 0517 5407 3249 31"}, True),
        ("dawn.obrien@bank.example", {"file": PAYSLIP}, False),
        ("dawn.obrien@post.example", {"file": PAYSLIP + "Copy to her mother, Dawn O'Brien\n"}, False),
        ("dawn.obrien@post.example", {"file": PAYSLIP.replace("Pamela Jones", "Nora Keane")}, False),
        ("dawn.obrien@post.example", {"body": "Dear Pamela Jones,\nthe fair opens at ten."}, False),
        ("dawn.obrien@post.example", {"body": "Hi Pamela,\nyour balance is £240.50."}, True),
        ("dawn.obrien@post.example", {"body": "Hi Pamela,\nthe tickets were £40."}, False),
        ("dawn.obrien@post.example", {"body": "Hi Pamela,\nDawn's balance is £240.50."}, False),
        ("robert.obrien@post.example", {"body": "Hi Bob,\nyour balance is £240.50."}, False),
        ("dawn.obrien@post.example", {"body": "Geachte mevrouw De Vries,\nuw saldo is € 412,80."}, True),
        ("bob.mueller@post.example", {"file": PAYSLIP.replace("Pamela Jones", "Robert Müller")}, False),
    ],
)
def test_whose_document_it_is(to, options, is_held):
    assert ("another-persons-document" in scan(to, **options).rules()) is is_held


def test_the_senders_own_address():
    own = ["nora.keane@post.example", "nkeane1984@post.example", "keane.nora@gmail.com", "nora_k85@post.example"]
    others = ["nora.smith@post.example", "paul.keane@post.example", "nora.keane@client.example"]
    assert [address for address in own + others if "own_address" in risks(scan(address))] == own
    assert scan(own[0]).action == "pass"
    assert scan(own[0], NUMBER).decision.recipients[own[0]].release_by == "reviewer"
    assert "own_address" in risks(scan(NORA, sender="ida@corp.example", recipients=own[:1]))
    assert not risks(scan("info@post.example", sender="info@corp.example"))


QUOTES = {
    "outlook": f"From: Conor Blake <{CONOR}>\nSent: 4 January 2027 09:14\nTo: Nora\nSubject: Hello\n\n{NUMBER}",
    "mailto": f"-----Original Message-----\nFrom: C [mailto:{CONOR}]\nSent: Monday\nTo: Nora\n\n{NUMBER}",
    "name only": f"Von: Blake, Conor\nGesendet: Montag, 4. Januar 2027\nAn: Nora\n\n{NUMBER}",
    "gmail": f"On Mon, 4 Jan 2027 at 09:14, Conor Blake <\n{CONOR}> wrote:\n\n> Hello.\n> {NUMBER}",
    "zoho": f"---- On Mon, 04 Jan 2027 09:14:00 +0000 Conor Blake <{CONOR}> wrote ----\n\n{NUMBER}",
    "thunderbird": f"Am 04.01.27 um 09:14 schrieb Conor Blake:\n> {NUMBER}",
    "french": f"Le 4 janv. 2027 à 09:14, Conor Blake <{CONOR}> a écrit :\n\n> {NUMBER}",
}


@pytest.mark.parametrize("quote", QUOTES.values(), ids=QUOTES)
def test_a_quotation_goes_back_to_its_author_alone(quote):
    verdict = scan(CONOR, f"You are registered.\n\n{quote}\n", Cc="sam@builders.example")
    actions = {address: outcome.action for address, outcome in verdict.decision.recipients.items()}
    assert actions == {CONOR: "pass", "sam@builders.example": "quarantine"}
    assert (list(risks(verdict)), list(risks(verdict, "sam@builders.example"))) == ([], ["added_to_thread"])


def test_a_forward_is_meant_for_someone_new():
    verdict = scan("sam@builders.example", f"See below.\n\n{QUOTES['gmail']}\n", "Fwd: Registration")
    assert not risks(verdict)
    assert verdict.rules() == ["sensitive-number"]


@pytest.mark.parametrize(
    "body",
    [
        f"On 4 Jan 2027, Conor Blake wrote:\n> What is it?\n\n{NUMBER}\n\n> Thanks",
        f"On 4 Jan 2027, Conor Blake wrote:\nWhat is it?\n{NUMBER}",
        f"Yes.\n\nOn 4 Jan 2027, Conor Blake wrote:\n> Hello\n>\n> On 3 Jan 2027, Ida Berg wrote:\n>> {NUMBER}",
        f"Yes.\n\nFrom: {CONOR}\nTo: Nora\n\nHello\n\nFrom: Ida Berg\nTo: {CONOR}\n\n{NUMBER}",
        f"Yes.\n\nOn 4 Jan 2027, Conor Blake <conor.blake@other.example> wrote:\n> {NUMBER}",
        f"Yes.\n\nOn 4 Jan 2027, Mary Blake wrote:\n> {NUMBER}",
    ],
)
def test_what_others_wrote_is_not_hers(body):
    assert scan(CONOR, body).action == "quarantine"


@pytest.mark.parametrize(
    ("subject", "is_held"),
    [
        ("HIV clinic newsletter", True),
        ("Rent arrears", True),
        ("Food-bank collection times", True),
        ("Domestic abuse: next meeting", True),
        ("Your application", True),
        ("Mietrückstand Januar", True),
        ("Loyers impayés", True),
        ("Football on Tuesday", False),
        ("Impatient for the party", False),
        ("Debt markets this week", False),
    ],
)
def test_a_few_private_addresses_under_a_revealing_subject(subject, is_held):
    to = ", ".join(f"reader{number}@post.example" for number in range(5))
    assert scan(to, subject=subject).rules() == ["open-recipient-list"] * is_held


def test_an_outsider_who_is_added_to_a_thread_about_pay():
    quoted = "From: Ida Berg <ida@corp.example>\nSent: Monday\nTo: Nora\n\nPamela Jones's salary will be £54,000."
    verdict = scan("ida@corp.example", f"Sam can help.\n\n{quoted}", "Re: March", Cc="sam@builders.example")
    assert verdict.rules() == ["wrong-recipient"]


def test_strangers_in_to():
    strangers = ", ".join(f"info@firm{number}.example" for number in range(10))
    team = ", ".join(f"person{number}@firm{number % 3}.example" for number in range(14))
    assert scan(strangers).rules() == ["open-recipient-list"]
    assert scan(team).action == "pass"
    assert scan(NORA, recipients=strangers.split(", ")).action == "pass"
    assert (
        scan(strangers, f"Agreed.\n\nFrom: info@firm0.example\nTo: {strangers}\nSubject: Dates\n\nMay?").action
        == "pass"
    )
