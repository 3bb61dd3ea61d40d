"""Passwords and keys that are handed over in words. Codes that open a meeting or work only once are `low`."""

import re

from mailweir.detect.detectors.lexicon import is_word
from mailweir.detect.detectors.password_values import (
    DATE,
    DATES_SOMETHING,
    MIXED,
    ORDINARY,
    RANDOM,
    SCRAMBLED,
    STAND_IN,
    STRONG,
    describes,
    is_ordinary_word,
    is_screen_text,
)
from mailweir.detect.engine.language import any_of
from mailweir.detect.engine.replies import answers
from mailweir.detect.engine.searched_text import LOW, MEDIUM, Detector, SearchedText, TypedValue
from mailweir.languages.words import words

_HANDOVER = re.compile(
    r"(?i)(?P<suffix>(?:[_.-][a-z0-9]{1,20}+|(?-i:[A-Z])[a-z]{1,30}+|[0-9]{1,2}+){1,3}+(?=\\?[\"']? ?[:=]))?"  # "_PROD"
    r"[\\\"'*)\]]{0,2}?(?P<for> \([^)\n]{1,30}\)"  # "(case sensitive)"
    rf"| {any_of('passwords.for')}\b[^\n:=,;]{{1,50}}?"  # "for the file"
    rf"(?= {any_of('passwords.ends_for')}\b| ?[:=](?!//|\d\d:))"
    rf"| {any_of('passwords.kinds')}|(?P<clause>(?: [a-z']+){{1,6}})(?=:))?"
    rf"(?:(?P<verb>(?:'s|\s{any_of('passwords.is')}|\s(?P<to>{any_of('passwords.to')}))"
    rf"(?: {any_of('passwords.after_is')})?)(?: ?:\s*|\s+)"
    r"|[ .]{0,24}(?P<mark>(?:\[\d{0,3}\] ?=|:=|: ?[A-Za-z]{3,6} ?=)(?= ?[\"'])"  # declarations in programs
    rf"|\((?=[\"']{MIXED.pattern})"  # setPassword("...")
    r"|[:=]>?|(?<= )value=|,?\s{1,40}\"?value\"?:|(?: \w+=\"[^\"]{0,200}\")?>(?=[^<\n]{3,200}</)|"
    r"[\t→]|(?<= )(?:-+>?|\|) )(?:\*\*(?= ))?"
    r"[ \t]*(?P<break>\n[> \t]*\n?[> \t]*)?| *\n| [07] (?=\S{6,100}(?!.))| +"
    r"|(?<=[\"']), ?(?=[\"'][^\s\"']{3,100}[\"'] ?\)))"  # define("PASSWORD", "...")
    r"\\?(?P<value>\"[^\"\n]{3,100}\"|'[^'\n]{3,100}'|[^\s]{3,200})(?P<rest>[^\n]{0,40})"
)
_ABOUT_PASSWORDS = re.compile(f" {any_of('passwords.about')}")
_MOSTLY_ABOUT = re.compile(f" {any_of('passwords.mostly_about')}")
_ENDS_A_CLAUSE = re.compile(rf" {any_of('passwords.ends_a_clause')}\Z")
_WITH_USER = re.compile(rf"(?i){any_of('passwords.user')} ?(?:/|&|{any_of('common.and')}) ?\Z")
_DIAL_IN = re.compile(r"\d{3}[-. ]\d{3,4}\W+\Z")
_ACCOUNT = re.compile(any_of("passwords.account"), re.IGNORECASE)
_FOR_AN_ACCOUNT = re.compile(rf"(?i) {any_of('passwords.for')} (?:\w+ )?{_ACCOUNT.pattern}")
_BANKING = re.compile(any_of("passwords.banking"), re.IGNORECASE)
_ONCE = re.compile(any_of("passwords.once"), re.IGNORECASE)
_NAMED_AFTER = re.compile(
    r"(?<![^\s\"'])([^\s\"']{6,})[\"']? "
    rf"{any_of('common.as', 'common.is')} (?:{any_of('passwords.articles')} )?\Z"
)
# "Login for the portal: dana / Winter2027!", but not "Google/Office365" or a site's name.
_PAIR = re.compile(
    rf"(?i)[ a-z']{{0,50}}?(?: ?:\s{{0,4}}| {any_of('passwords.before_a_pair')} )"
    r"(?!(?-i:[A-Z][a-z]+/|[A-Z]{2,4} ?/)|[\w.-]+\.(?:com|org|net|de|fr) ?/)"
    r"[a-z][\w.@\\-]{1,40}+(?: ?/ ?| \| )(?P<value>[^\s/]{6,40}+)(?!/)"
)
# Sentences that have the password in their middle, or never call it one.
_IN_A_SENTENCE = re.compile(rf"(?i)\b{any_of('passwords.sentences')}")
_NEXT_SETTING = re.compile(r"[;&][A-Za-z_]+=|;[A-Za-z]+\Z|;\"+\Z|</")
_ABOUT_IN_KEY = re.compile(rf"(?i:{any_of('passwords.about')})(?![a-z])")
_MOSTLY_ABOUT_IN_KEY = re.compile(rf"(?i:{any_of('passwords.mostly_about')})(?![a-z])")
_PROMPT = re.compile(rf"(?i){any_of('passwords.prompts')}[_.-]?\Z")
_MEASURE = re.compile(rf"(?i)[ -]{any_of('passwords.measures')}\b")
# Meetings have `pwd` in their links, and sign-in and download links a `token`.
_SECRET_PARAMETER = re.compile(r"(?i)(?<=[?&;_])(?:pass(?:word|wd|wort)|api.?key|(?:client.?)?secret(?:.?key)?)=")
_DOUBTFUL_PARAMETER = re.compile(r"(?i)(?<=[?&])(?:pwd?|pass)=")
_USER_PARAMETER = re.compile(r"(?i)[?&](?:u|uid|usr|user(?:name|id)?|login)=")
_TOKEN_PARAMETER = re.compile(r"(?i)[?&](?:access|api|refresh)_?token=")
_FOR_ONE_VISIT = re.compile(r"(?i)reset|verif|confirm|activat|magic|subscri|invit|download|share|sign|login")
_IN_CONNECTION_STRING = re.compile(r";[A-Za-z]{0,20}\Z")
_WORD_WITH_DIGITS = re.compile(r"(?=.*[0-9])(?=.*[a-z]{3})[A-Za-z]\S{7}")
_CHOSEN_KEY = re.compile(rf"(?i)(?:\w+[ -]|[a-z]+_?|(?<![a-z])(?<![a-z] )){any_of('passwords.chosen_keys')}")
_GIVES_ONE = re.compile(rf"(?:[\"']? ?[:=] ?[\"']?| {any_of('passwords.is')}:? |(?<=_pass) )(\S{{6,60}})")
# "The password that you need is ...", and "As the password use ...".
_LATER = re.compile(r"((?: [a-z']{1,15}){1,7}):? (\S{8,40}?)[.,]?(?!\S)")
_ENDS_IN_IS = re.compile(rf" {any_of('passwords.is')}\Z")
_AS_BEFORE = re.compile(rf"(?i)\b{any_of('common.as')} (?:{any_of('passwords.articles')} )?\Z")
_AFTER_ACCOUNT = re.compile(rf"\s{{1,9}}{any_of('passwords.is')} ?:\s{{0,9}}(\S{{4,}})")  # "for user: jo is: ..."
_SECOND = re.compile(rf" ?(?:/|{any_of('common.and')} ) ?(\S{{4,}})")
_CONSTANT = re.compile(r"(?!.*(?:PASS|PWD|SECRET|TOKEN|KEY|YOUR|USER|NAME))[A-Z]+(?:_[A-Z]+)+")
# With a capital, and one word before the sign, which a real mailbox seldom has.
_LIKE_AN_ADDRESS = re.compile(r"[A-Z][A-Za-z0-9]{0,20}@[A-Za-z0-9]{1,20}\.[A-Za-z]{2,10}")
_VARIABLE = re.compile(r"(?=.*(?i:pass|pwd|input|secret))[a-z]+(?:[_.][a-z]+|[A-Z][a-z]+)+")


def find_labelled(searched: SearchedText) -> None:
    labels = {cue: searched.cues.get(cue, []) for cue in ("password", "key", "one-time", "pin")}
    labels["password"] = labels["password"] + [
        it for it in searched.cues.get("pass", ()) if _means_password(searched.text, *it)
    ]
    for cue, spans in labels.items():
        for start, end in spans:
            if handover := _HANDOVER.match(searched.text, end, end + 400):
                _read_handover(searched, cue, start, handover)
            named = _NAMED_AFTER.search(searched.text, max(start - 60, 0), start) if cue == "password" else None
            if named and MIXED.match(named[1]):
                searched.add(*named.span(1), "credential", MEDIUM, named[1], ("precedes its label",))
    for start, end in searched.cues.get("password", ()):
        if (later := _LATER.match(searched.text, end)) and _is_given_later(searched.text, start, later):
            _add_unless_stand_in(searched, later.start(2), later[2], "follows its label")
    for start, end in searched.cues.get("opens", ()):
        sentences = _IN_A_SENTENCE.finditer(searched.text, max(start - 90, 0), end + 41)
        for word in filter(None, (STRONG.search(searched.text, *sentence.span()) for sentence in sentences)):
            _add_unless_stand_in(searched, word.start(), word[0].rstrip(".,"), "is said to open something")
    for _, end in searched.cues.get("login", ()):
        if (pair := _PAIR.match(searched.text, end)) and MIXED.match(value := pair["value"].rstrip(".,;)")):
            _add_unless_stand_in(searched, pair.start("value"), value, "follows a user name")
    for start, end, is_announced in answers(searched.text, searched.cues.get("password", ())):
        value = searched.text[start:end]
        if STRONG.fullmatch(value) or (is_announced and MIXED.match(value)):
            _add_unless_stand_in(searched, start, value, "answers a request for it")


def find_like_addresses(searched: SearchedText) -> None:
    """These must be claimed before the mail addresses are."""
    for start, end in searched.cues["password"]:
        handover = _HANDOVER.match(searched.text, end, end + 400)
        if handover and _LIKE_AN_ADDRESS.fullmatch(handover["value"].strip("\"'.,")):
            _read_handover(searched, "password", start, handover)


def _is_given_later(text: str, label: int, later: re.Match[str]) -> bool:
    clause, value = later.groups()
    if _ABOUT_PASSWORDS.match(clause) or not (STRONG.fullmatch(value) or SCRAMBLED.fullmatch(value)):
        return False
    return bool(_ENDS_IN_IS.search(clause) or _AS_BEFORE.search(text, max(label - 16, 0), label))


def _add_unless_stand_in(searched: SearchedText, start: int, value: str, reason: str) -> None:
    if not STAND_IN.match(value):
        confidence = LOW if _opens_a_meeting(searched, start, start, value) else MEDIUM
        searched.add(start, start + len(value), "credential", confidence, value, (reason,))


def _means_password(text: str, start: int, end: int) -> bool:
    """Of the word "pass": near talk of an account, or as the end of a setting's name."""
    is_setting = text[start - 1 : start].isalpha() or (
        text.endswith(("_", ".", "<"), 0, start) and text.startswith(("=", ":", ">", " ="), end)
    )
    if (given := _GIVES_ONE.match(text, end)) and (STRONG.match(given[1]) or SCRAMBLED.match(given[1])):
        return True
    return is_setting or _near(_ACCOUNT, text, start, start) or bool(_FOR_AN_ACCOUNT.match(text, end))


def _near(talk: re.Pattern[str], text: str, label: int, end: int) -> bool:
    return talk.search(text, max(label - 80, 0), end) is not None


def _read_handover(searched: SearchedText, cue: str, label: int, handover: re.Match[str]) -> None:
    text, (start, end) = searched.text, handover.span("value")
    if _WITH_USER.search(text, max(label - 20, 0), label) and (second := _SECOND.match(text, end)):
        start, end = second.span(1)
    if handover["for"] and (after_account := _AFTER_ACCOUNT.match(text, end)):
        start, end = after_account.span(1)
    if next_setting := _NEXT_SETTING.search(text, start, end):
        end = next_setting.start()
    written = text[start:end].rstrip(".,;" if "(" in text[start:end] else ".,;)")
    value = written.strip("\"'`").removesuffix("\\")
    is_stand_in = STAND_IN.match(value) and not (cue == "password" and _is_given_as_one(text, label, handover, value))
    if len(value) < 3 or is_stand_in or _is_about_passwords(text, label, handover, value):
        return
    if cue == "password":
        plausible = _is_password(
            value, text[label : handover.start()], handover, is_quoted=len(written) - len(value) == 2
        )
    elif cue == "key":
        is_chosen = handover["mark"] and _CHOSEN_KEY.match(text, label, handover.start())
        plausible = bool(RANDOM.fullmatch(value) or (is_chosen and (SCRAMBLED.fullmatch(value) or STRONG.match(value))))
    else:
        plausible = 4 <= len(value) <= 12 and not ORDINARY.fullmatch(value) and (cue != "pin" or value.isdigit())
    if not plausible:
        return
    start += written.index(value)
    if cue == "pin":
        is_harmless = not _near(_BANKING, text, label, start)
    elif cue == "password":
        is_harmless = _opens_a_meeting(searched, label, start, value) or (
            value.isdigit() and _near(_ONCE, text, label, end + 80)
        )
    else:
        is_harmless = cue == "one-time"
    if is_harmless or (searched.in_link(label) and not _is_secret_parameter(text, label)):
        searched.add(start, start + len(value), "credential", LOW, value, ("opens a meeting or a link, or works once",))
    else:
        searched.add(start, start + len(value), "credential", MEDIUM, value, ("follows its label",))


def _is_given_as_one(text: str, label: int, handover: re.Match[str], value: str) -> bool:
    """Whether what looks like a date, an address, a variable or a constant is the password. Birthdays often are."""
    if handover["suffix"] or handover["clause"] or handover["break"] or handover["to"]:
        return False
    before = text[max(label - 50, 0) : label].rpartition("\n")[2]
    if value.startswith("$") and value[1:].isalpha():  # for an S
        return bool(handover["mark"] or handover["verb"]) and is_word(f"s{value[1:]}") and not is_word(value[1:])
    if DATE.fullmatch(value) or _LIKE_AN_ADDRESS.fullmatch(value):
        is_dated = DATES_SOMETHING.search(before + (handover["for"] or "") + (handover["verb"] or ""))
        return bool(handover["mark"] or handover["verb"]) and not is_dated
    return bool(handover["verb"]) and _CONSTANT.fullmatch(value) is not None


def _is_secret_parameter(text: str, label: int) -> bool:
    earliest = max(label - 400, 0)
    if text.startswith("#PasswordText", label - 1):  # the type of a SOAP header's password, which is written as a link
        return True
    if _SECRET_PARAMETER.match(text, label) or _IN_CONNECTION_STRING.search(text, earliest, label):
        return True
    link = text[earliest:label].split()[-1] + text[label : label + 400].split()[0]
    if _DOUBTFUL_PARAMETER.match(text, label):
        return _USER_PARAMETER.search(link) is not None
    return bool(_TOKEN_PARAMETER.search(link)) and not _FOR_ONE_VISIT.search(link)


def _is_about_passwords(text: str, label: int, handover: re.Match[str], value: str) -> bool:
    """Whether this is a rule for passwords, another setting, or a text for the screen."""
    if handover["suffix"] and _ABOUT_IN_KEY.search(handover["suffix"]):
        return True
    is_mostly_about = _MOSTLY_ABOUT_IN_KEY.search(handover["suffix"] or "") or _MOSTLY_ABOUT.match(
        handover["clause"] or ""
    )
    if is_mostly_about and not SCRAMBLED.fullmatch(value):
        return True
    if _MEASURE.match(handover["rest"]) and not (STRONG.fullmatch(value) or _WORD_WITH_DIGITS.match(value)):
        return True
    if handover["mark"] and is_screen_text(handover["value"] + handover["rest"]):
        return True
    is_qualified = handover["suffix"] or _PROMPT.search(text, max(label - 12, 0), label)
    in_a_key = handover["suffix"] or text[label - 1 : label] not in ("", " ", "\n")
    first = value.partition(" ")[0]
    return bool(is_qualified and in_a_key and ORDINARY.fullmatch(first) and is_ordinary_word(first))


def _opens_a_meeting(searched: SearchedText, label: int, start: int, value: str) -> bool:
    text = searched.text
    if _near(_ACCOUNT, text, label, start):
        return False
    follows = searched.next_cue("meeting", start) < min(start + 80, len(text))
    return (
        bool(searched.cue_before("meeting", start, 400))
        or follows
        or (value.isdigit() and _near(_DIAL_IN, text, label, label))
    )


def _is_password(value: str, label: str, handover: re.Match[str], *, is_quoted: bool) -> bool:
    is_announced = handover["mark"] or (handover["verb"] and not handover["to"])
    if _ABOUT_PASSWORDS.match(handover["clause"] or ""):
        return False
    if handover["clause"] and not _ENDS_A_CLAUSE.search(handover["clause"]):
        return MIXED.match(value) is not None
    is_in_code = (
        handover["break"]
        or handover[0].startswith(" =")
        or (handover["mark"] and handover[0].endswith((",", ";", ")")))
    )
    if not is_quoted and _VARIABLE.fullmatch(value) and is_in_code:
        return False
    if is_quoted and not (handover["for"] and not is_announced):
        return bool(is_announced) or not ORDINARY.fullmatch(value)
    if not ORDINARY.fullmatch(value.strip("!?()\"'*")):
        return len(value) >= 4 and bool(is_announced or (MIXED.match(value) and not handover["for"]))
    # A plain word is a password only if the sentence or the line ends with it.
    ends = (
        not handover["rest"].strip()
        or bool(_NEXT_SETTING.search(handover["value"]))
        or handover["value"].endswith(".")
        or handover["rest"].startswith(("  ", "\t", " ("))
    )
    if not (is_announced and ends and len(value) >= 4):
        return False
    is_plain, is_description = is_ordinary_word(value), describes(value, label, handover["verb"] or "")
    if handover["mark"] or ":" in handover[0][: handover.start("value") - handover.start()]:
        return not (is_plain and (handover["break"] or is_description))
    return not is_plain and not is_description


def _read_cell(cell: str) -> TypedValue | None:
    is_code = cell.endswith(")") and "(" not in cell  # arguments line up as cells do
    return (
        None
        if len(cell) < 4 or " " in cell or is_code or (STAND_IN.match(cell) and not DATE.fullmatch(cell))
        else TypedValue("credential", MEDIUM, cell)
    )


LIKE_ADDRESSES = Detector(find_like_addresses, ["credential"], cues={"password": words("passwords.labels")})
LABELLED = Detector(
    find_labelled,
    ["credential"],
    cues={
        "password": words("passwords.labels"),
        "pass": words("passwords.doubtful_labels"),
        "key": words("passwords.keys"),
        "one-time": words("passwords.one_time"),
        "login": words("passwords.logins"),
        "opens": words("passwords.opens"),
        "pin": words("passwords.pins"),
        "meeting": words("passwords.meetings"),
    },
    columns={
        "password": lambda sample: None if all(map(ORDINARY.fullmatch, " ".join(sample).split())) else _read_cell,
        # Mostly it heads the results of tests.
        "pass": lambda sample: _read_cell if 2 * sum(map(bool, map(MIXED.match, sample))) > len(sample) else None,
    },
)
