"""PDF: its pages, forms, properties and attached files, and the earlier revisions that it still holds."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from io import BytesIO

import pypdfium2 as pdfium
import pypdfium2.raw as api

from mailweir.core.content import Layout, PartRole
from mailweir.extract import files, labels, xmp
from mailweir.extract.hiding import Hiding, hide_new_words, shown_text, words_in
from mailweir.extract.pdf.annotations import string
from mailweir.extract.pdf.pages import Pages
from mailweir.extract.reading import File, Reading, below, password_needed

_PROPERTIES = ("Title", "Author", "Subject", "Keywords")
# A file that was made for fast viewing has such an end after its first page too, with an offset of 0.
_REVISION_END = re.compile(rb"startxref\s++(?!0\s)\d++\s++%%EOF")
_LABEL_KEY = re.compile(rb"MSIP_Label_%b_(?:Name|Enabled)" % labels.LABEL_ID.encode())
_LABEL_IN_XMP = re.compile(rb'(%b)(?:="|>(?=[^<]{0,500}+</[\w-]++:\1))([^<"]{0,500}+)' % _LABEL_KEY.pattern)
_INFO = re.compile(rb"/Info\s++(\d++\s++\d++)\s++R")


def read(reading: Reading, file: File) -> None:
    try:
        document = pdfium.PdfDocument(file.data)
    except pdfium.PdfiumError as error:
        if error.err_code in (api.FPDF_ERR_PASSWORD, api.FPDF_ERR_SECURITY):
            raise password_needed() from None
        raise
    path, pages, first = file.path, Pages(reading, file.path), len(reading.parts)
    with closing(document):
        with reading.guard(below(path, "properties")):
            reading.sensitivity_labels += labels.in_properties(_label_properties(document, file.data))
        texts, comments = pages.read(document)
        problems = reading.parts[first:]
        del reading.parts[first:]
        reading.add(path, "\f".join([*texts, ""]), PartRole.FILE, Layout.PAGES)
        reading.add(below(path, "comments"), "\f".join(comments), PartRole.FILE, Layout.PAGES, is_comment=True)
        reading.parts += problems
        properties = list(filter(None, _properties(document)))
        properties += [text for text in dict.fromkeys(xmp.written_in(file.data)) if text not in properties[:4]]
        reading.add(below(path, "properties"), "\n".join(properties))
        with reading.guard(below(path, "form")):
            _read_xml_form(reading, document, below(path, "form"))
    current = len(pages.attached)
    with reading.guard(path):
        _read_revisions(reading, file, pages, first)
    reading.add(below(path, "links"), "\n".join(dict.fromkeys(pages.links)), PartRole.ROUTING)
    for number, (name, data) in enumerate(pages.attached):
        first = len(reading.parts)
        files.attach(reading, data, path, name)
        if number >= current:
            reading.hide_since(first, Hiding.REVISION)


def _read_revisions(reading: Reading, file: File, pages: Pages, first_part: int) -> None:
    """Saving a change often only appends it, so the file up to an earlier end is the document as it was then."""
    ends = [found.end() for found in _REVISION_END.finditer(file.data)][:-1]
    shown = words_in("\n".join(map(shown_text, reading.parts[first_part:]))) if ends else set()
    for end in reversed(ends):
        reading.seconds_left()
        with suppress(pdfium.PdfiumError), closing(pdfium.PdfDocument(file.data[:end])) as document:
            if not api.FPDF_DocumentHasValidCrossReferenceTable(document):  # the end of an attached PDF
                continue
            reading.count_entry()
            old = [text + comments for text, comments in zip(*pages.read(document, only_new=True), strict=True)]
            changed = ["" if words_in(text) <= shown else hide_new_words(text, shown, Hiding.REVISION) for text in old]
            reading.add(file.path, "\f".join(changed), PartRole.FILE, Layout.PAGES)


def _properties(document: pdfium.PdfDocument) -> Iterator[str]:
    yield from (string(api.FPDF_GetMetaText, document, key.encode()) for key in _PROPERTIES)
    yield from (bookmark.get_title() for bookmark in document.get_toc())
    for index in range(api.FPDFDoc_GetJavaScriptActionCount(document)):
        action = api.FPDFDoc_GetJavaScriptAction(document, index)
        yield string(api.FPDFJavaScriptAction_GetScript, action)
        api.FPDFDoc_CloseJavaScriptAction(action)


def _label_properties(document: pdfium.PdfDocument, data: bytes) -> Iterator[tuple[str, str]]:
    """PDFium gives a property only by its name, so the names are sought in the bytes."""
    if b"/ObjStm" in data and (info := _INFO.search(data)) and not re.search(rb"\s%b\s+obj" % info[1], data):
        document.save(unpacked := BytesIO())  # writes compressed objects out
        data = unpacked.getvalue()
    for key, written in _LABEL_IN_XMP.findall(data):
        yield key.decode(), written.decode(errors="replace")
    for key in set(_LABEL_KEY.findall(data.replace(b"#5F", b"_").replace(b"#2D", b"-"))):
        if value := string(api.FPDF_GetMetaText, document, key):
            yield key.decode(), value


def _read_xml_form(reading: Reading, document: pdfium.PdfDocument, path: str) -> None:
    """An XFA form is XML beside the pages, which often show only "please wait"."""
    packets = []
    for index in range(api.FPDF_GetXFAPacketCount(document)):
        size = ctypes.c_ulong()
        api.FPDF_GetXFAPacketContent(document, index, None, 0, size)
        buffer = ctypes.create_string_buffer(size.value)
        api.FPDF_GetXFAPacketContent(document, index, buffer, size.value, size)
        packets.append(buffer.raw)
    if packets:
        from mailweir.extract.office import office_xml

        office_xml.read_xfa(reading, b"".join(packets), path)
