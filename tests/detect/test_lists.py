"""People with their details, in the layouts that lists come in."""

import pytest

from mailweir.core.content import Layout, Part, Status
from mailweir.core.findings import Zone
from mailweir.detect import Trait, types_with
from mailweir.policy.beside import with_detail
from tests.detect.found import DETECTORS, sure

GIVEN = ["Helen", "Paula", "Brandon", "Allan", "Cindy", "Eric", "Cathy", "Tova", "Kerry", "Declan"]
NAMES = [f"{given} Whitcombe" for given in GIVEN]


def count(text, layout=Layout.LINES, label=""):
    found = [
        it
        for it in sure(DETECTORS.find([Part("file", Status.READ, text, layout=layout, label=label)]))
        if it.zone is Zone.BODY
    ]
    people = [it for it in found if it.type == "person"]
    return len({it.value for it in with_detail(people, [it for it in found if it.type in types_with(Trait.DETAIL)])})


def each(template):
    return "".join(template.format(name=name, n=n) for n, name in enumerate(NAMES))


@pytest.mark.parametrize(
    "text",
    [
        "Hello.\n\n" + each("{name}\n1{n} Larch Road\nLeeds LS6 2AB\n\n"),
        "See below.\n\nRegards,\nAnn\n\n" + each("{name}\nAcme Ltd\nSales\n020 7946 095{n}\n\n"),
        each("{name}\n1{n} Larch Road\nDear patient,\nyour result is ready.\nYours sincerely,\nDr Osei\f"),
        each("{name}\n1{n} Larch Road\nDear patient,\nyour result is ready.\nYours sincerely,\nDr Osei\n\n"),
        each("name: {name}\n" + "flag: on\n" * 12 + "mail: p{n}@example.org\n\n"),
        each("Write to {name} at p{n}@example.org. "),
        each("Mrs {name}\n1{n} Larch Road\n\n" + "Your visit is due. " * 60 + "\n\n"),
        "New salaries:\n" + each("{name} - $52,000\n"),
        each("{name} gets a bonus of $5,000. "),
        each("{name}\nDiagnosis: asthma\n\n"),
        "Name,Religion\n" + each("{name},Quaker\n"),
        each("{name} 41{n}555013{n}\n"),
        each("{name},Leeds,7{n}00900123\n"),
        each("{name} - 98{n}65 4321{n}\n"),
        each("{name}; 6{n}2 34 56 78\n"),
        each("{name}, Flat 30{n}, Shanti Apartments, MG Road, Bengaluru 560001\n"),
        each("{name}, B-4{n}, Sector 15, Noida, Uttar Pradesh 201301\n"),
        each("{name}, Morelos 4{n}, Col. Centro, C.P. 44100 Guadalajara\n"),
    ],
)
def test_lists(text):
    assert count(text) == 10


@pytest.mark.parametrize(
    "text",
    [
        each("{name} 451234560{n}\n"),
        each("{name} 1{n}98765432\n"),
        each("{name} {n}1{n}555013{n}\n"),
        each("{name} $6{n}2345678\n"),
        "Name,Order no.\n" + each("{name},41{n}555013{n}\n"),
        each("{name}\n") + each("41{n}555013{n}\n"),
    ],
)
def test_other_numbers_beside_names_are_no_phones(text):
    assert count(text) == 0


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Name\tAnnualSalary\n" + each("{name}\tEUR 48.200\n"), ""),
        ("Name\tAmount\n" + each("{name}\t48200\n"), "Salaries 2027"),
        (each("{name}\n1{n} Larch Road\nLeeds\n\n"), ""),
        ("Name" + each("\t{name}") + "\nMail" + each("\tp{n}@example.org") + "\n", ""),
    ],
)
def test_sheets(text, label):
    assert count(text, Layout.TABLE, label) == 10


@pytest.mark.parametrize(
    "text",
    [
        "Lunch money:\n" + each("{name} - $1{n}.50\n"),
        each("From: {name}\nSent: Monday\nSubject: plans\n\nFine by me.\n\nRegards,\n{name}\n020 7946 095{n}\n\n"),
        each("The talk is open to all. " * 30 + "Write to {name} at p{n}@example.org.\n\n"),
        each("{name}, help desk 020 7946 0958\n"),
    ],
)
def test_no_lists(text):
    assert count(text) <= 1


@pytest.mark.parametrize(
    "text",
    [
        each("Talk {n} is in Room C. For more information, contact {name} at p{n}@example.org.\n\n"),
        "Memo   To: Al <al@example.org>,\n" + each('  "{name}"\n  <p{n}@example.org>,\n'),
    ],
)
def test_whom_to_write_to_and_who_was_written_to_are_no_list(text):
    assert count(text) == 0


@pytest.mark.parametrize(
    ("text", "people"),
    [
        ("Name\tStraße\tNr.\n" + "".join(f"{given} Vogel\t{given}weg\t4\n" for given in GIVEN), 10),
        ("Name\t" + "\t".join(NAMES) + "\nSalary" + "\t52000" * 10 + "\n", 10),
        ("Name\tRace\n" + each("{name}\tWhite\n"), 10),
        ("Name\tRace\n" + each("{name}\tHurdles\n"), 0),
    ],
)
def test_details_that_only_their_sheet_explains(text, people):
    assert count(text, Layout.TABLE) == people


@pytest.mark.parametrize(
    "row",
    [
        "{name}, p{n}@example.org\n",
        "{name} <p{n}@example.org>\n",
        "{n}. {name} - 020 7946 095{n}\n",
        "p{n}@example.org;{name};york\n",
        "{name}\np{n}@example.org\n\n",
    ],
)
def test_lists_in_small_letters(row):
    assert count(each(row).lower()) == 10
    assert count(each(row).replace(" Whit", " van Whit").lower()) == 10
    assert count(each(row.replace("{name}", "help desk"))) == 0


@pytest.mark.parametrize(
    ("heading", "figure", "people"),
    [
        ("Name,Gross,Tax", "310{n}.50", 10),
        ("Employee,Net (£),Hours", "270{n}", 10),
        ("Name,Brutto,Steuer", "310{n}", 10),
        ("Name,Net,VAT", "310{n}.50", 0),
        ("Name,Gross,Round", "8{n}", 0),
    ],
)
def test_gross_and_net_beside_people_are_pay(heading, figure, people):
    assert count(f"{heading}\n" + each(f"{{name}},{figure},2\n")) == people
