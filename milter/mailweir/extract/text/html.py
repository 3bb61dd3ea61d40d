"""HTML as a reader sees it, and apart from that, what it hides.

One pass over the tags and no tree: building a tree takes quadratic time on deep nesting, and this runs on the
gateway's event loop.
"""

import re
from collections.abc import Callable
from functools import cache
from html import unescape
from urllib.parse import unquote, unquote_to_bytes

from mailweir.core.content import PartRole
from mailweir.extract import files
from mailweir.extract.hiding import Hiding, hide_new_words, words_in
from mailweir.extract.mime.transfer import decode_base64
from mailweir.extract.reading import File, Reading, below
from mailweir.extract.text import plain
from mailweir.extract.text.charsets import decode

# Every branch ends at the end of the input at the latest, so no text is searched twice.
_MARKUP = re.compile(
    r"""<(?:!--(?!-?>)(.*?)(?:--!?>|\Z)"""
    r"""|((?i:style|script))(?=[\s>])[^>]*+>?(.*?)(?:</(?i:\2)[^>]*+>?|\Z)"""
    r"""|(/?[A-Za-z][^\s/>]*+)((?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+)(>?)"""
    r"""|[!?]([^>]*+)>?)""",
    re.S,
)
_ATTRIBUTE = re.compile(r"""([^\s=/"']++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_WORTH_A_LOOK = re.compile(r"href|src|alt|title|value|label|content|placeholder|data|hidden|none|:\s*0|\d{4}|@")
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|(?:font-size|opacity)\s*:\s*0(?![.\d]*[1-9])")
_STYLE_TEXT = re.compile(r"""/\*(.*?)(?:\*/|\Z)|content\s*+:\s*+["']([^"']*+)|url\(["']?(data:[^"')]*+)""", re.S)
_DECLARED_CHARSET = re.compile(rb"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.I)
_LONG_REFERENCE = re.compile(r"&#0*+(\d{0,8}+)\d*+")
_BLOCKS = frozenset(
    """address article aside blockquote br caption center dd details div dl dt fieldset figcaption figure footer form h1
    h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary text textarea title ul""".split()  # noqa: SIM905
)
_EMPTY = frozenset({"br", "hr", "img", "input", "meta", "link", "col", "area", "base", "wbr"})
_LINKS = frozenset({"href", "src", "xlink:href", "action", "background", "data", "poster"})
_WORDS = frozenset({"alt", "title", "value", "label", "aria-label", "placeholder", "summary", "srcdoc"})
_GEOMETRY = re.compile(
    r"style|class|id|d|points|path|viewbox|\w*transform|(?:xmlns|o|v):.*|xmlns|coord.*|.*color|width|height|[cdr]?[xy]\d?"
)
# Placeholders that outlast the collapsing of white space.
_LINE, _CELL, _ROW = "\x01", "\x02", "\x03"
_LINE_BREAKS = re.compile(r"\x01[\x01 ]*+")


def read(reading: Reading, file: File) -> None:
    found = None if file.charset else _DECLARED_CHARSET.search(file.data, 0, 2048)
    charset = found[1].decode() if found and b"16" not in found[1] else file.charset
    read_markup(reading, decode(file.data, charset), file.path, file.role)


def read_markup(reading: Reading, markup: str, path: str, role: PartRole) -> None:
    page = _Document(markup)
    shown, unseen = _lay_out(page.shown), _lay_out(page.hidden)
    # A body hides its preview line and its layout for phones, and a script shows panels on a click.
    if unseen and role is PartRole.FILE and not page.has_script:
        unseen = hide_new_words(unseen, words_in(shown), Hiding.TEXT)
    plain.read_prose(reading, shown, path, role)
    reading.add(below(path, "hidden text"), "\n".join(filter(None, [unseen, _lay_out(page.remarks)])), role)
    # As routing, since every quoted header and signature repeats its addresses in mailto: links.
    reading.add(below(path, "links"), "\n".join(page.links), PartRole.ROUTING)
    for number, address in enumerate(page.embedded, 1):
        kind, _, payload = address.partition(",")
        data = unquote_to_bytes(payload)
        files.embed(reading, decode_base64(data) if "base64" in kind else data, below(path, f"embedded {number}"))


class _Document:
    def __init__(self, markup: str) -> None:
        self.shown: list[str] = []
        self.hidden: list[str] = []
        self.remarks: list[str] = []  # comments, scripts and the words in attributes
        self.has_script = False
        self.links: dict[str, None] = {}
        self.embedded: dict[str, None] = {}
        self._notes: list[str] = []
        hides = cache(self._look_at)  # the same few tags make up most of a page
        for comment in self._walk(markup, self.shown, hides):
            # Comments often hold markup for Outlook. What they nest in turn is taken as it stands.
            self.remarks.append(_LINE)
            if "<" in comment:
                self._notes += self._walk(comment, self.remarks, hides)
            else:
                self.remarks.append(comment)
        self.remarks += (_LINE + note for note in dict.fromkeys(self._notes))

    def _walk(self, markup: str, shown: list[str], hides: Callable[[str, str], bool]) -> list[str]:
        """Sort the text into `shown` and hidden, and return the comments."""
        pieces = iter(_MARKUP.split(markup))
        shown.append(next(pieces))
        comments = []
        out, hider, hider_depth, in_pre = shown, "", 0, False
        for comment, raw_tag, code, tag, attributes, closed, declaration, after in zip(*[pieces] * 8, strict=True):
            if tag:
                tag = tag.lower()
                name = tag.lstrip("/")
                if not closed or "@" in tag:  # text that only looks like a tag
                    self._notes.append(tag + attributes)
                elif attributes and hides(name, attributes) and not hider and name not in _EMPTY:
                    out, hider = self.hidden, name
                    out.append(_LINE)
                if name in _BLOCKS:
                    out.append(_LINE)
                    in_pre = tag == "pre" or (in_pre and tag != "/pre")
                elif tag in ("td", "th"):
                    out.append(_CELL)
                elif name in ("tr", "table"):
                    out.append(_ROW)
                if name == hider:
                    hider_depth += 1 if tag == name else -1
                    if hider_depth <= 0:
                        out, hider, hider_depth = shown, "", 0
            elif comment:
                comments.append(comment)
            elif code:
                self._read_code(raw_tag.lower(), code)
            elif declaration and not declaration.lower().startswith(("doctype", "[if", "[endif", "xml")):
                self._notes.append(declaration)
            if after:
                out.append(after.replace("\n", _LINE) if in_pre else after)
        return comments

    def _look_at(self, tag: str, attributes: str) -> bool:
        """Keep the text in a tag's attributes, and tell whether they hide the element."""
        if not _WORTH_A_LOOK.search(attributes.lower()):
            return False
        hides = False
        for name, double, single, bare in _ATTRIBUTE.findall(attributes):
            name, value = name.lower(), double or single or bare
            if name == "hidden" or (name == "style" and _INVISIBLE.search(value.lower())):
                hides = True
            elif name == "style" and "data:" in value:
                self._read_code(name, value)
            elif value.startswith("data:"):
                self.embedded[value] = None
            elif name in _WORDS or (name == "content" and tag == "meta"):
                self._notes.append(value)
            elif name in _LINKS:
                if not value.startswith(("cid:", "#")):
                    self.links[unquote(_unescape(value))] = None
            elif len(value) > 8 and not _GEOMETRY.fullmatch(name):
                self.links[f"{name}: {_unescape(value)}"] = None
        return hides

    def _read_code(self, tag: str, code: str) -> None:
        if tag == "script":  # pages that show a table often keep its data here
            self.has_script = True
            self._notes.append(code.replace("\n", _LINE))
            return
        for comment, content, address in _STYLE_TEXT.findall(code):
            if address:
                self.embedded[address] = None
            else:
                self._notes.append(comment or content)


def _unescape(markup: str) -> str:
    if "&#" in markup:  # Python refuses to convert thousands of digits
        markup = _LONG_REFERENCE.sub(lambda found: found[0] if len(found[0]) < 12 else f"&#0{found[1]}", markup)
    return unescape(markup.replace("&nbsp;", " "))


def _lay_out(pieces: list[str]) -> str:
    flat = " ".join(_unescape("".join(pieces)).split())
    if _CELL in flat:
        flat = _LINE.join(map(_lay_out_row, flat.split(_ROW)))
    return _join_lines("\n", flat.replace(_ROW, _LINE)).strip(" \n")


def _join_lines(joint: str, flat: str) -> str:
    return _LINE_BREAKS.sub(joint, flat.replace(" " + _LINE, _LINE))


def _lay_out_row(row: str) -> str:
    if _CELL not in row:
        return row + _LINE
    before, *cells = row.split(_CELL)
    cells = [cell.strip(" " + _LINE) for cell in cells]
    # Long cells with lines of their own lay out a page; short ones are data, and their row stays on one line.
    if len(cells) > 1 and max(map(len, cells)) < 200:
        cells = [_join_lines(" ", cell) if _LINE in cell else cell for cell in cells]
    return before + _LINE + "\t".join(cells)
