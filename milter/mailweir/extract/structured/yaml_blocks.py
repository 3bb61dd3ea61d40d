"""The lists and nested blocks of YAML. Its flat lines are `label: value` already."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import yaml

from mailweir.extract.structured.tree import LineCounter, Node, Stretch

_KEY = r"""["']?[\w.@-]{1,60}+["']?:"""
_LIST = rf"(?P<indent> *+)- ++(?:\{{ *+{_KEY} |{_KEY}(?: [^\n]*+)?\n(?P=indent)  ++(?:- )?{_KEY}\s)"
_LIST_START = re.compile(rf"^{_LIST}", re.M)
_ANY_START = re.compile(rf"^(?:{_LIST}|{_KEY} *+\n(?:  ++(?:- )?|- ){_KEY}\s)", re.M)
_ITEM = re.compile(rf"- ++\{{? *+{_KEY}")  # far quicker to search for, since it begins with a literal
_COMMENT = re.compile(r"#.*")
_MARK = re.compile("[#!&*]")  # of a comment, a tag, an anchor or an alias
_DEEPEST = 100


def lists(text: str, first_line: int) -> Iterator[Stretch]:
    """For any text: only lists of records, since a letter may well indent a few details under a heading."""
    return _stretches(text, first_line, _LIST_START) if _ITEM.search(text) else iter(())


def blocks(text: str, first_line: int) -> Iterator[Stretch]:
    """For a file that is named as YAML."""
    return _stretches(text, first_line, _ANY_START)


def _stretches(text: str, first_line: int, starts: re.Pattern[str]) -> Iterator[Stretch]:
    """Each item is parsed by itself, so one that is damaged stays text and costs the others nothing."""
    lines = LineCounter(text, first_line)
    at, patience = 0, 8 * len(text)
    while patience > 0 and (found := starts.search(text, at)):
        start, indent = found.start(), found["indent"]
        after = _end_of_block(indent).search(text, start)
        end = after.start() if after else len(text)
        nodes = None
        if end - start < 1 << 20:  # of a longer block, the items are found one by one
            with suppress(yaml.YAMLError):
                nodes = _parse(text[start:end], lines.at(start))
        if nodes:
            yield Stretch(start, at := end, nodes)
        else:
            at, patience = text.find("\n", start) + 1 or len(text), patience - (end - start)


@lru_cache(64)
def _end_of_block(indent: str | None) -> re.Pattern[str]:
    inner = rf" {{{len(indent) + 1}}}" if indent is not None else "[ -]"
    return re.compile(rf"\n(?:(?!{inner}|#|\n)|---)")


def _parse(source: str, first_line: int) -> list[Node] | None:
    """From events, so that no alias is expanded and no value changes its spelling."""
    top: list[Node] = []
    # For each open collection: where its members go, and its label if it is a list.
    opened: list[tuple[list[Node], str | None]] = [(top, "")]
    key: str | None = None
    comments: list[Node] = []
    members, list_label = opened[-1]
    has_marks, seen = _MARK.search(source) is not None, 0
    events: Iterator[Any] = iter(yaml.CSafeLoader(source).get_event, None)
    for event in events:
        kind, line = type(event), first_line + event.start_mark.line
        if has_marks:
            start = event.start_mark.index
            if "#" in (between := source[seen:start]):
                comments += [Node("", comment, line) for comment in _COMMENT.findall(between)]
            seen = max(seen, event.end_mark.index)
        if kind is yaml.ScalarEvent or kind is yaml.AliasEvent:
            # A password that begins with !, & or * was not meant as a tag, an anchor or an alias.
            value = source[start:seen] if has_marks and (event.anchor or event.tag) else event.value
            if list_label is not None:
                members.append(Node(list_label, value, line))
            elif key is None:
                key = value
            else:
                members.append(Node(key, value, line))
                key = None
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            opened.pop()
            members, list_label = opened[-1]
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(opened) > _DEEPEST:
                return None
            list_label, key = list_label if list_label is not None else key or "", None
            if kind is yaml.MappingStartEvent:
                inner: list[Node] = []
                members.append(Node(list_label, inner, line))
                members, list_label = inner, None
            opened.append((members, list_label))
    return top + comments
