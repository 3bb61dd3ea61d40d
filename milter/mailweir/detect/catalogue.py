"""Every built-in type. All that the rest of Mailweir knows of one is its entry here."""

from collections.abc import Callable, Mapping
from enum import Flag, auto
from typing import NamedTuple

from mailweir.core.findings import Category
from mailweir.core.masking import Mask, mask_email, mask_name, mask_number, mask_secret, mask_wholly
from mailweir.core.phone_numbers import normalise_phone
from mailweir.detect.checksums import compact
from mailweir.detect.detectors import addresses, births, internet, money, names
from mailweir.detect.detectors.custom import normalise_custom
from mailweir.detect.engine.folding import fold
from mailweir.detect.schemes import SCHEMES


class Trait(Flag):
    NONE = 0
    DESCRIPTIVE = auto()  # describes a person without being a number of theirs, so only its own detector finds it
    EVERYDAY = auto()  # nearly all mail has some
    SHARED = auto()  # many people have the same value, so a record that has it is not thereby one person's
    ANONYMOUS = auto()  # points to nobody by itself, so it is neither indexed nor tracked nor searched for
    DETAIL = auto()  # beside many names, it makes them a list of people


class Entry(NamedTuple):
    type: str
    category: Category
    name: str  # for people, in English
    finds: str = ""
    examples: tuple[str, ...] = ()  # each holds exactly one value of the type; the languages have more
    near_misses: tuple[str, ...] = ()  # each holds none above `low`
    mask: Mask = mask_number
    normalise: Callable[[str], str] = compact  # from folded text to `Finding.value`
    traits: Trait = Trait.NONE


ENTRIES = (
    Entry(
        "email",
        Category.CONTACT,
        "Email address",
        "Mail addresses, also with `at` and `dot` in words or brackets.",
        ("Write to tova.brandt@example.org.", "tova (at) example (dot) org", "tova at example dot com"),
        ("See logo@2x.png", "Look at example.org", "Message-ID: <20270102.4711.abc@mail.example.org>"),
        mask=mask_email,
        normalise=internet.normalise_email,
        traits=Trait.DESCRIPTIVE | Trait.DETAIL,
    ),
    Entry(
        "phone",
        Category.CONTACT,
        "Phone number",
        "North American, international and European national layouts; others after a label or in a list of names.",
        ("(415) 555-0134", "+49 (0)30 5550 1234", "06 39 98 12 34", "020 7946 0958", "Tel. 555 0134"),
        ("Order 415-555-0134", "From 01.03.2027 to 04.03.2027", "https://example.org/a/415-555-0134"),
        normalise=normalise_phone,
        traits=Trait.DESCRIPTIVE | Trait.DETAIL,
    ),
    Entry(
        "address",
        Category.CONTACT,
        "Postal address",
        "A street with its number, or a post box, together with the flat, town and postcode that follow.",
        ("72 Larch Street, Apt 4, Dayton, OH 45402",),
        ("It is 5 miles down the road",),
        mask=mask_wholly,
        normalise=addresses.normalise,
        traits=Trait.DESCRIPTIVE | Trait.SHARED | Trait.DETAIL,
    ),
    Entry(
        "ip",
        Category.CONTACT,
        "IP address",
        "IPv4 and IPv6 addresses.",
        ("She signed in from 203.0.113.57.", "2001:db8::8a2e:370:7334"),
        ("Version 10.2.14.301", "Section 4.2.1.3", "127.0.0.1"),
        normalise=internet.normalise_ip,
        traits=Trait.DESCRIPTIVE | Trait.EVERYDAY | Trait.SHARED,
    ),
    Entry(
        "person",
        Category.PERSONAL,
        "Person's name",
        "Names that the name lists know, and any name after a title or a label.",
        ("Ask Helen Okafor today", "Okafor, Helen"),
        ("The Annual Report is due in March", "Will you mark the bill?", "Flights to San Francisco"),
        mask=mask_name,
        normalise=names.normalise,
        traits=Trait.DESCRIPTIVE | Trait.EVERYDAY | Trait.SHARED,
    ),
    Entry(
        "dob",
        Category.PERSONAL,
        "Date of birth",
        "A date that a label, a heading or the German `*` marks as a date of birth.",
        ("DOB: 04/17/1983",),
        ("The meeting is on 17 April 2027",),
        mask=mask_wholly,
        normalise=births.normalise,
        traits=Trait.DESCRIPTIVE | Trait.SHARED | Trait.DETAIL,
    ),
    Entry(
        "money",
        Category.PERSONAL,
        "Amount of money",
        "Amounts with a currency, in figures or words, and figures under a heading such as `Salary`.",
        ("$1,250.00", "1.250,50 €", "CHF 12'500"),
        ("1,250 units", "The euro fell"),
        mask=mask_wholly,
        normalise=money.normalise,
        traits=Trait.DESCRIPTIVE | Trait.EVERYDAY | Trait.SHARED | Trait.ANONYMOUS,
    ),
    Entry(
        "pay",
        Category.PERSONAL,
        "Pay",
        "An amount under or after a word such as `Salary`. It is `money` as well.",
        ("Name,Salary\nHelen Okafor,48200",),
        ("Please pay $1,250.00 by Friday",),
        mask=mask_wholly,
        normalise=money.normalise,
        traits=Trait.DESCRIPTIVE | Trait.SHARED | Trait.ANONYMOUS | Trait.DETAIL,
    ),
    Entry(
        "sensitive_detail",
        Category.PERSONAL,
        "Sensitive detail",
        "What stands under or after a label such as `Diagnosis`, `Religion` or `Ethnicity`.",
        ("Name,Religion\nHelen Okafor,Quaker",),
        ("A talk on religion and ethnicity",),
        mask=mask_wholly,
        normalise=str.lower,
        traits=Trait.DESCRIPTIVE | Trait.SHARED | Trait.ANONYMOUS | Trait.DETAIL,
    ),
    Entry(
        "card",
        Category.FINANCIAL,
        "Payment card number",
        "Payment cards: an issuer's prefix and a right check digit, or a label and either of them. Also stripe data.",
        ("4716 2200 3344 5561", "4716-2200-3344-5561 09/29", "Visa: 4716 22OO 3344 5561", "Card no. 4716220033445560"),
        ("Tracking number 4716220033445561", "Card ending **** **** **** 5561", "0.4716220033445561"),
    ),
    Entry(
        "iban",
        Category.FINANCIAL,
        "IBAN",
        "IBANs with their country's exact length and layout. Wrong check digits make it `medium`.",
        ("DE89 3704 0044 0532 0130 00", "gb29nwbk60161331926819", "IBAN DE88 3704 0044 0532 0130 00"),
        ("DE89 3704 0044 0532", "DE89 **** **** **** **30 00", "VAT number DE136695976"),
    ),
    Entry(
        "credential",
        Category.SECRET,
        "Password or key",
        "Passwords handed over, card PINs, private keys and API tokens. Meeting and one-time codes are `low`.",
        ("Your password is Tr4il-mix!", "postgres://app:s3cr3tpw@db.example.org/crm"),
        (
            "Password: ********",
            "Meeting ID: 812 3456 7890\nPasscode: 4Xk9Zq",
            "Your verification code is 482913",
            "https://example.org/reset?token=9f8e7d6c5b4a39281706",
        ),
        mask=mask_secret,
        normalise=str,
    ),
)

RECORD_NUMBER = "customer_number"  # has no detector: only the index of a site's own records finds it

CATALOGUE: Mapping[str, Entry] = {
    entry.type: entry
    for entry in (
        *ENTRIES,
        *(Entry(scheme.type, scheme.category, scheme.name) for scheme in SCHEMES),
        Entry(RECORD_NUMBER, Category.PERSONAL, "Customer number"),
    )
}
TYPES: Mapping[str, Category] = {kind: entry.category for kind, entry in CATALOGUE.items()}


def types_with(trait: Trait) -> frozenset[str]:
    return frozenset(kind for kind, entry in CATALOGUE.items() if trait in entry.traits)


def display_name(kind: str) -> str:
    """A type's name for people. A policy's own types go by their id."""
    return CATALOGUE[kind].name if kind in CATALOGUE else kind


def normalise(kind: str, text: str) -> str:
    """What `Finding.value` would be for this value, as an administrator might type it."""
    return (CATALOGUE[kind].normalise if kind in CATALOGUE else normalise_custom)(fold(text).text.strip())


def mask(kind: str, value: str) -> str:
    """What `Finding.masked` would be for this normalised value."""
    return (CATALOGUE[kind].mask if kind in CATALOGUE else mask_number)(value)
