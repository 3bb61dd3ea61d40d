"""Reads a YAML file into a pydantic model, and reports every mistake as `file:line: cause`."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from mailweir.core.errors import ConfigError
from mailweir.core.limits import MIB

Model = TypeVar("Model", bound=BaseModel)
Location = tuple[str | int, ...]

MAX_SIZE = 16 * MIB
MAX_DEPTH = 50
MAX_REPEATED_VALUES = 200_000  # through aliases, which can multiply without bound

_YAML_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_BAD_INDENT = re.compile(r"(?: *- )* *([\t\xa0])\s*[^\s#]")
_BAD_SPACE = re.compile(r" *(?:-|(?:- +)?[\w-]+:)\xa0")
_PASTED = str.maketrans("\xa0\u2007\u202f", "   ", "\xad\u200b\u200e\u200f\u202a\u202c\u2060\ufeff")
_SHAPES = {
    **dict.fromkeys(("list_type", "tuple_type", "set_type", "frozen_set_type"), "a list"),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "`key: value` pairs"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "a whole number"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "true or false"),
    **dict.fromkeys(("string_type", "path_type"), "a single value"),
}


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suffix for a message: the nearest of `known`, or nothing."""
    by_lower_case = {name.lower(): name for name in known}
    close = get_close_matches(word.lower()[:100], by_lower_case, n=1)
    return f"; did you mean '{by_lower_case[close[0]]}'?" if close else ""


def explain(error: ErrorDetails, model: type[BaseModel]) -> str:
    """One of the errors from validating `model`, in words for the person who wrote the input."""
    location, kind, given = error["loc"], error["type"], error["input"]
    key = next((step for step in reversed(location) if isinstance(step, str) and step != "[key]"), "")
    subject = f"'{key}'" if key else "the file"
    if key and isinstance(location[-1], int) and kind in _SHAPES:
        subject = f"each entry of {subject}"
    if kind == "extra_forbidden":
        known = _keys_at(model, location[:-1])
        if given == "" and key not in known and " " in key:
            return f"unknown key '{key}'; inside braces, put text that has a comma in quotes"
        return f"unknown key '{key}'" + (did_you_mean(key, known) or f"; the keys here are {', '.join(known)}")
    if kind == "missing":
        return f"{subject} is missing"
    if given == "":
        return f"{subject} has no value"
    if kind == "too_short" and not given:
        return f"{subject} is empty"
    if kind in _SHAPES:
        return f"{subject} must be {_SHAPES[kind]}, not {_describe(given)}"
    if kind in ("enum", "literal_error"):
        expected = error["ctx"]["expected"]
        hint = did_you_mean(str(given), re.findall("'(.*?)'", expected))
        return f"{subject} must be {expected}, not {_describe(given)}{hint}"
    cause = re.sub("^Input should", "must", error["msg"].removeprefix("Value error, "))
    return f"{key}: {cause}" if key else cause


def _long_enough(error: ErrorDetails) -> bool:
    return bool(len(error["input"]) >= error["ctx"]["min_length"])


def _describe(value: object) -> str:
    if isinstance(value, Mapping):
        return "`key: value` pairs (text that has a colon needs quotes)"
    return "a list" if isinstance(value, list) else repr(str(value)[:60])


def _keys_at(annotation: Any, location: Location) -> list[str]:
    """The keys that are allowed at `location` inside a value of type `annotation`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
        return _keys_at(fields.get(str(location[0])), location[1:]) if location else list(fields)
    if origin is Annotated:
        return _keys_at(arguments[0], location)
    inner = location[1:] if origin in (list, tuple, dict) else location
    return [key for argument in arguments for key in _keys_at(argument, inner)]


class YamlFile:
    """Scalars stay text, so `no`, `0123` and dates mean what the model says they mean.

    A file that cannot be parsed raises at once. Lesser mistakes wait in `problems` for `validate`.
    """

    def __init__(self, path: Path, *, as_it_looks: bool = False) -> None:
        """`as_it_looks` drops what pasting leaves unseen. It is not for files with passwords."""
        self.path = path
        self.problems: list[str] = []
        self.text = self._read()
        if as_it_looks and not self.text.isascii():
            self.text = unicodedata.normalize("NFC", self.text.translate(_PASTED))
        self._lines: dict[Location, int] = {(): 1}
        self._empty: list[Location] = []
        self._anchors: dict[str, tuple[Any, int]] = {}  # the value, and how many values it holds
        self._values = self._repeated_values = 0
        try:
            self.data: Any = self._document(yaml.parse(self.text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
        except yaml.MarkedYAMLError as error:
            raise ConfigError(*self.problems, *self._syntax_problems(error)) from error
        except yaml.reader.ReaderError as error:
            line = self.text.count("\n", 0, self.text.find(chr(error.character))) + 1
            raise ConfigError(f"{path}:{line}: remove the control character U+{error.character:04X}") from error

    def place(self, location: Sequence[str | int]) -> str:
        """`file:line` of the deepest known step of `location`."""
        known: Location = ()
        for step in location:
            if (*known, step) in self._lines:
                known = (*known, step)
        return f"{self.path}:{self._lines[known]}"

    def validate(self, model: type[Model], context: object = None) -> Model:
        """The file as `model`, or a ConfigError with all of its problems in the order of their lines."""
        data, problems = self.data, list(self.problems)
        # A section whose entries are all commented out is an empty section. Any other empty value is a slip.
        sections = {
            (field.alias or name,)
            for name, field in model.model_fields.items()
            if field.get_default(call_default_factory=True, validated_data={}) in ((), [], {})
        }.intersection(self._empty)
        if sections:
            data = {key: value for key, value in data.items() if (key,) not in sections}
        errors: list[ErrorDetails] = []
        try:
            result = model.model_validate(data, context=context)
        except ValidationError as error:
            # pydantic also calls a list too short when its entries are wrong.
            errors = [one for one in error.errors() if not (one["type"] == "too_short" and _long_enough(one))]
        problems += [f"{self.place(error['loc'])}: {explain(error, model)}" for error in errors]
        reported = {error["loc"][:length] for error in errors for length in range(len(error["loc"]) + 1)}
        for location in set(self._empty) - sections - reported:
            what = "an entry" if isinstance(location[-1], int) else f"'{location[-1]}'"
            problems.append(f"{self.place(location)}: {what} has no value")
        if problems:
            start = len(f"{self.path}:")
            raise ConfigError(*sorted(dict.fromkeys(problems), key=lambda text: int(text[start:].partition(":")[0])))
        return result

    def _read(self) -> str:
        try:
            with self.path.open("rb") as file:
                raw = file.read(MAX_SIZE + 1)
        except OSError as error:
            raise ConfigError(f"{self.path}: {error.strerror}") from error
        if len(raw) > MAX_SIZE:
            raise ConfigError(f"{self.path}: larger than {MAX_SIZE // MIB} MiB")
        try:
            # YAML and JSON allow the same encodings, and tell them apart in the same way.
            return raw.decode(json.detect_encoding(raw))
        except UnicodeDecodeError as error:
            line = raw.count(b"\n", 0, error.start) + 1
            raise ConfigError(f"{self.path}:{line}: not UTF-8 or UTF-16 text; save the file as UTF-8") from error

    def _document(self, events: Iterator[Any]) -> Any:
        documents: list[Any] = []
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                first = next(events)
                if _is_empty(first):
                    continue
                if documents:
                    raise self._fatal(event, "a second document starts here; remove the `---`")
                documents.append(self._value(first, events, ()))
        return documents[0] if documents else {}

    # Built from events, not nodes: the C composer recurses without a limit, and a deep file would crash it.
    def _value(self, event: Any, events: Iterator[Any], location: Location) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if len(location) > MAX_DEPTH:
            raise self._fatal(event, f"nested more than {MAX_DEPTH} levels deep")
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            self._report(event, "YAML reads a value that starts with '!' as a tag; put it in quotes")
        before = self._values
        self._values += 1
        value: Any
        if isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(events, location)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                self._lines[(*location, len(value))] = _line(item)
                value.append(self._value(item, events, (*location, len(value))))
        else:
            value = event.value
            if _is_empty(event):
                self._empty.append(location)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, events: Iterator[Any], location: Location) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._fatal(key, "a key must be a plain word; put text that has brackets or braces in quotes")
            inner = (*location, key.value)
            if key.value in own:
                self._report(key, f"'{key.value}' is given twice; the first is on line {self._lines[inner]}")
            self._lines[inner] = _line(key)
            value = self._value(next(events), events, inner)
            if key.value != "<<":
                own[key.value] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise self._fatal(key, "'<<' merges `key: value` pairs, as in `<<: *name`")
                merged = source | merged
        return merged | own

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            hint = did_you_mean(event.anchor, self._anchors) or "; put text that starts with '*' in quotes"
            raise self._fatal(event, f"'*{event.anchor}' refers to no earlier '&{event.anchor}'{hint}")
        value, size = self._anchors[event.anchor]
        self._values += size
        self._repeated_values += size
        if self._repeated_values > MAX_REPEATED_VALUES:
            raise self._fatal(event, f"aliases repeat more than {MAX_REPEATED_VALUES:,} values")
        return value

    def _syntax_problems(self, error: yaml.MarkedYAMLError) -> list[str]:
        lines = _YAML_LINE_BREAK.split(self.text)
        names = {"\t": "a tab", "\xa0": "a non-breaking space"}
        indents = [
            f"{self.path}:{number}: indented with {names[match[1]]}; YAML needs plain spaces"
            for number, line in enumerate(lines, 1)
            if (match := _BAD_INDENT.match(line))
        ]
        line, cause = _syntax_cause(error, lines)
        for number in range(max(line - 1, 0), min(line + 1, len(lines))):  # the parser may stumble a line later
            if _BAD_SPACE.match(lines[number]):
                line, cause = number, "a non-breaking space follows the colon or dash; YAML needs a plain space"
        return indents or [f"{self.path}:{min(line + 1, len(lines))}: {cause}"]

    def _report(self, event: Any, cause: str) -> None:
        self.problems.append(f"{self.path}:{_line(event)}: {cause}")

    def _fatal(self, event: Any, cause: str) -> ConfigError:
        self._report(event, cause)
        return ConfigError(*self.problems)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _is_empty(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not event.value and not event.style


def _syntax_cause(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    """The line to look at, from 0, and the parser's complaint in plain words."""
    problem, context = error.problem or "", error.context or ""
    line = error.problem_mark.line if error.problem_mark else 0
    opening = error.context_mark or error.problem_mark
    opened = opening.line if opening else 0
    rest = lines[opened][opening.column :] if opening and opened < len(lines) else ""
    if rest.startswith(("*", "&", "@", "%", "`", "!", ">", "|")):
        value = re.split(r"[\s,\]}]", rest)[0][:60]
        return opened, f'a value that starts with {rest[0]} needs quotes, as in "{value}"'
    if "nesting" in problem:
        return line, f"nested more than {MAX_DEPTH} levels deep"
    if "escape" in problem or "hex" in problem:
        return line, "a backslash is special between double quotes; use single quotes, as in '\\d{7}'"
    if "quoted scalar" in context:
        return opened, "the quote that opens here is never closed"
    if "flow" in context and rest.startswith(("[", "{")):
        return opened, f"the {rest[0]} here is not closed, or a comma or quotes are missing on line {line + 1}"
    if "mapping values" in problem:
        return line, "a colon is out of place: check the indentation here and above, and quote text that has a colon"
    if "simple key" in context:
        return opened, "expected `key: value`, with a space after the colon"
    if "block" in context or "document start" in problem:
        return line, "this line does not fit those above it: check its indentation, dash and quotes"
    return line, f"not valid YAML: {problem}"
