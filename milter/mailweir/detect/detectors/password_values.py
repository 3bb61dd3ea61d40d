"""Tells a password from what stands in its place: a placeholder, program code, a description, a text for the screen."""

import re

from mailweir.detect.detectors.lexicon import is_known, is_word, lexicon
from mailweir.detect.engine.language import any_of, any_of_english, plain_words

MIXED = re.compile(r"(?=\S*[0-9])(?=\S*[A-Za-z])\S{6}")
STRONG = re.compile(r"(?=\S*[0-9])(?=\S*[a-z])(?=\S*[!#$%&*?])[A-Za-z][^\s/=<>;]{5,}")
RANDOM = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[A-Za-z0-9+/=_.~%-]{16,}")
DATE = re.compile(r"(?:\d\d?[./]\d\d?[./](?:19|20)\d\d|(?:19|20)\d\d-\d\d-\d\d)")
DATES_SOMETHING = re.compile(rf"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:{any_of('passwords.dated')})")
ORDINARY = re.compile(r"[A-Za-z]?[a-z]*(?:[-/'][A-Za-z]+)*|[A-Z-]+")
# Capitals, small letters and digits, which the name of a variable or a blank to fill in seldom has together.
_SCRAMBLED = r"(?-i:(?=.*[0-9])(?=.*[a-z])(?=.*[A-Z]))(?!.*(?i:pass|pwd|secret|token|key|base64|char|value|\s))"
SCRAMBLED = re.compile(rf"{_SCRAMBLED}[^./\\]{{8,}}")
_DESCRIBES = re.compile(rf"(?i){any_of('passwords.describes')}$")
_DESCRIBES_IN_ENGLISH = re.compile(rf"(?i){any_of_english('passwords.describes')}$")
_ENGLISH_LABEL = re.compile(rf"(?i){any_of_english('passwords.labels')}\b")
_ENGLISH_VERB = re.compile(rf"(?i)\s{any_of_english('passwords.is')}\b")

_LABEL = "|".join(re.escape(word.lstrip("*")) for word in plain_words("passwords.labels"))
_PLACEHOLDER = (
    r"[*x.#?_•-]+$|.*\*{3}|\$[{(a-z_]+[})]?$|[<\[{][a-z_-]+$|\{\{|[$#]\{|<%|\$env:|__\w+__$"
    rf"|(?!{_SCRAMBLED})(?:[<\[{{(%].*[>\]}})%]$|.*(?:example|redacted|changeme|placeholder)|your[_-])"
    rf"|(?:your|my|the|new|old)?[_-]?(?:{_LABEL}|secret|token|api.?key)(?:[_-]?here)?[?:*]?$"
    rf"|{any_of('passwords.stand_ins')}$"
)
_CODE = (
    r".*(?:\(\)?$|:$|%s\b)|\$?[a-z_][\w.]*(?:[(\[][\"']|\[\w+\]$)|(?-i:[A-Z]+(?:_[A-Z]+)+$)"
    r"|(?!.*\d).*\(.*\)|@?[\w$.:>&*!\[\]-]*\(.*\)(?!\w)|!(?:vault|secret|env|include|ref|sub)(?![a-z])"
    r"|(?:self|os|this|config|cfg|conf|settings|request|req|args|opts|options|props|params|env|process|var|secrets)"
    r"\.[a-z_]"
    r"|(?-i:[a-z]+(?:[A-Z][a-z]+)+(?:\.[A-Za-z_]+)+$)"
    r"|(?=.*(?:pass(?!i)|pwd|secret|token))[$&*@:]?[a-z_]+(?:(?:\.|->|::)[a-z_]+[12]?)+$"
)
_OTHER_THING = (
    r".*(?:://|www\.)|[\w.+-]+@[\w-]+\.[a-z]{2,}+(?!\d)|/\w+/|[\^~]\d+\.\d+\.\d|(?-i:(?:[A-Z0-9]{2,5}|[A-Za-z]+)-[a-z]{3,}ed$)"
    r"|arn:aws|[a-z-]+=[\"']|\(m(?:in|ax)"
    rf"|{DATE.pattern}$|(?:19|20)\d\d-\d\d-\d\d|[\d.,]+%$|\d+(?:st|nd|rd|th)$|\d{{1,3}}-[a-z]+$"
    r"|(?:base-?64|sha-?(?:1|2|3|256|384|512)|md5|aes-?(?:128|256)|utf-?(?:8|16)|argon2(?:id)?|pbkdf2|rot-?13|1password"
    r"|oauth2?[a-z]*|wpa[23]|ntlmv2)"
    r"(?:-[a-z]+)*$"
)
STAND_IN = re.compile(f"(?i){_PLACEHOLDER}|{_CODE}|{_OTHER_THING}")
_PHRASE = re.compile(r"[^\W\d_]+(?:[ ,'-]+[^\W\d_]+)*[.?!:]?")
_HAS_LABEL = re.compile(rf"(?i)(?:\w+ )?(?:{_LABEL})\b")


def is_screen_text(line: str) -> bool:
    """Whether the rest of a line is what a translation file has for "password"."""
    text = line.strip(" \"',;")
    return _PHRASE.fullmatch(text) is not None and (_HAS_LABEL.match(text) is not None or not text.isascii())


def is_ordinary_word(value: str) -> bool:
    return is_word(value.lower().strip("!?")) or "-" in value or "'" in value


def describes(value: str, label: str = "", verb: str = "") -> bool:
    """Whether a word says something about a password. "Granada" ends as such words do in Spanish, but only there."""
    is_english = _ENGLISH_LABEL.match(label) and (_ENGLISH_VERB.match(verb) if verb else value.lower() in lexicon())
    return (_DESCRIBES_IN_ENGLISH if is_english else _DESCRIBES).match(value) is not None


def could_stand_alone(value: str, *, is_whole_text: bool) -> bool:
    """Whether a word that has a line to itself is a password, given a subject that announces one."""
    if STAND_IN.match(value):
        return False
    if is_whole_text and not ORDINARY.fullmatch(value.strip("!?,")):
        return len(value) >= 6
    if is_whole_text:
        return len(value) >= 6 and not is_known(value.lower().strip("!?,")) and not describes(value)
    return MIXED.match(value) is not None and not value.isupper() and not re.fullmatch(r"(?i)(?:x|ext)\W?[\d-]+", value)
