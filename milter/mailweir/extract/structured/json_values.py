"""JSON wherever it stands: a whole file, one value a line, in a log or in a sentence.

A value that is damaged, cut off or huge does not parse. The search then goes on inside it, and finds its records.
"""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, islice, repeat

from mailweir.core.limits import MIB
from mailweir.extract.structured import frames
from mailweir.extract.structured.tree import LineCounter, Node, Stretch

_START = re.compile(r'\{\s*+"|\[\s*+(?:\{\s*+"|(?:\[\s*+)?(?:\d++,\s*+)?"[^"\n]*+"\s*+,)')
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.S)
_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|[nrt/"\\])')
_MEMBER = re.compile(r'":\s*+"')
# The parser's errors cost as much as the text before them, so it gets a slice, and a longer one if that ran out.
_SLICES = (4096, 65536, MIB)
# Pairs in a tuple keep repeated keys, and numbers as text keep their digits.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str, strict=False)


def stretches(text: str, first_line: int) -> Iterator[Stretch]:
    lines = LineCounter(text, first_line)
    at, patience = 0, 8 * len(text)  # each level of a damaged value is parsed in vain
    while patience > 0 and (found := _START.search(text, at)):
        start = found.start()
        value, size = _parse(text, start)
        if value is None:
            at, patience = start + 1, patience - size
            continue
        at = start + size
        yield Stretch(start, at, _nodes(value, _key_lines(text[start:at], line := lines.at(start)), line))


def whole(text: str, line: int) -> list[Node] | None:
    """The nodes of a string that is itself JSON, as the body of a request in a browser's trace is."""
    value, size = _parse(text, 0)
    return _nodes(value, repeat(line), line) if value and size == len(text.rstrip()) else None


def tidy(rest: str) -> str:
    """Undo the escapes in what did not parse. Lines stay as they are."""
    if "\\" not in rest or not _MEMBER.search(rest):
        return rest
    return _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"').replace("\n", " ").replace("\r", ""), rest)


def _parse(text: str, start: int) -> tuple[object, int]:
    """The value at `start` or None, and how much text that took."""
    for size in _SLICES:
        try:
            return _DECODER.raw_decode(text[start : start + size])
        except RecursionError:
            break
        except json.JSONDecodeError as error:
            ran_out = error.pos > size - 16 or error.msg.startswith("Unterminated")
            if not ran_out:
                return None, error.pos + 1
            if start + size >= len(text):
                break
    return None, min(size, len(text) - start)


def _key_lines(source: str, line: int) -> Iterator[int]:
    if "\n" not in source:
        return repeat(line)
    # Without escapes, every other piece between quotes is a string.
    outside = _STRING.sub("", source) if "\\" in source else "".join(source.split('"')[::2])
    lines = accumulate(map(str.count, outside.split(":"), repeat("\n")), initial=line)
    return islice(lines, 1, None)


def _nodes(value: object, key_lines: Iterator[int], line: int) -> list[Node]:
    nodes: list[Node] = []
    is_row = isinstance(value, list) and isinstance(value[0], str)
    _add(nodes, "", [value] if is_row else value, key_lines, line)
    return nodes


def _add(nodes: list[Node], label: str, value: object, key_lines: Iterator[int], line: int) -> None:
    members: list[Node] = []
    if isinstance(value, tuple):
        for key, member in value:
            if type(member) is str:
                members.append(Node(key, member, next(key_lines)))
            else:
                _add(members, key, member, key_lines, next(key_lines))
        if len(members) > len(value) or (members and members[0].value and not isinstance(members[0].value, str)):
            members = frames.as_records(members)
        nodes.append(Node(label, members, members[0].line if members else line))
    elif isinstance(value, list) and value:
        for item in value:
            if isinstance(item, list):  # a row of a table
                _add(members := [], "", item, key_lines, line)
                nodes.append(Node(label, members, line))
            else:
                _add(nodes, label, item, key_lines, line)
    else:
        nodes.append(Node(label, value if isinstance(value, str) else "true" if value is True else "", line))
