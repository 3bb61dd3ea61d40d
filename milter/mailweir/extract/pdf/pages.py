"""One page of a PDF: its text in reading order, and what OCR reads in its pictures."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
import pypdfium2.raw as api

from mailweir.core.content import Status
from mailweir.extract import sniff
from mailweir.extract.hiding import Hiding
from mailweir.extract.pdf.annotations import Annotations
from mailweir.extract.pdf.drawing import Drawing, Drawn
from mailweir.extract.pdf.layout import PageLayout
from mailweir.extract.pdf.words import PageText
from mailweir.extract.pictures import cropping
from mailweir.extract.reading import Reading, below

if TYPE_CHECKING:
    from PIL.Image import Image

_SCAN_PIXELS = 3000  # on the longer side: about 260 to the inch on a letter page
_LITTLE_TEXT = 100  # a scanner's stamp or a page number
_MANY_PICTURES = 4  # more than this are quicker to read as one page, and may be strips of one scan
_MANY_SHAPES = 50  # letters that were turned into outlines
_FEWEST_MODULES = 12
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")


class Pages:
    """Reads the pages of a document, and then of its earlier revisions. What it has met once, it skips."""

    def __init__(self, reading: Reading, path: str) -> None:
        self._reading = reading
        self._path = path
        self._layout = PageLayout()
        self._seen: set[object] = set()
        self.links: list[str] = []
        self.attached: dict[tuple[str, bytes], None] = {}

    def read(self, document: pdfium.PdfDocument, *, only_new: bool = False) -> tuple[list[str], list[str]]:
        """The text and the comments of each page."""
        texts, comments = [""] * len(document), [""] * len(document)
        if document.get_formtype() != api.FORMTYPE_NONE:
            document.init_forms()
        with self._reading.guard(self._path):
            for index in range(len(document)):
                self._reading.seconds_left()
                # Step by step, so that a failure keeps what came before it.
                with self._reading.guard(below(self._path, f"page {index + 1}")):
                    for text, is_comment in self._read_page(document, index, only_new):
                        (comments if is_comment else texts)[index] += text.replace("\f", "\n") + "\n" if text else ""
        for index in range(document.count_attachments()):
            self._take(document.get_attachment(index))
        return texts, comments

    def _read_page(self, document: pdfium.PdfDocument, index: int, only_new: bool) -> Iterator[tuple[str, bool]]:
        with ExitStack() as opened:
            page = opened.enter_context(closing(document[index]))
            notes = Annotations(document, page)
            self.links += notes.links
            for file in notes.files:
                self._take(file)
            if notes.has_media and self._is_new("media"):
                note = "there is no reader for sound, video or 3D"
                self._reading.mark(below(self._path, "media"), Status.UNSUPPORTED, note)
            yield "\n".join(notes.comments), True
            # Stamps and filled fields can be drawn without a value, so they are made part of the page.
            if notes.has_drawn_text and api.FPDFPage_Flatten(page, api.FLAT_NORMALDISPLAY) == api.FLATTEN_SUCCESS:
                page.close()
                page = opened.enter_context(closing(document[index]))
            text_page = opened.enter_context(closing(page.get_textpage()))
            text, drawing = PageText(text_page), Drawing(page, notes.covers)
            pictures = [(each, pdfium.PdfObject(each.handle, page=page, pdf=document)) for each in drawing.pictures]
            has_code = drawing.may_draw_a_code() or any(self._may_be_a_code(picture) for _, picture in pictures)
            pictures = [(drawn, picture) for drawn, picture in pictures if self._is_new_picture(picture)]
            if not self._is_new((text.text, len(drawing.paths), *notes.texts)) and only_new and not pictures:
                return
            words = text.words(one_by_one=bool(drawing.suspects))
            yield self._layout.text(drawing.marked(words, text, text_page)), False
            yield "\n".join(notes.texts), False
            is_garbled = _is_garbled(text_page, text.text)
            recognised = ""
            for found in self._recognised(page, drawing, pictures, text.text, is_garbled, index):
                recognised += found
                yield found, False
            if has_code:
                yield "\n".join(code for code in self._codes(page, index) if code not in recognised), False

    def _recognised(
        self,
        page: pdfium.PdfPage,
        drawing: Drawing,
        pictures: list[tuple[Drawn, pdfium.PdfImage]],
        text: str,
        is_garbled: bool,
        index: int,
    ) -> Iterator[str]:
        """What OCR has to see of a page: nothing, its pictures, or all of it."""
        is_bare = len(text) < _LITTLE_TEXT
        if drawing.has_invisible_text and not (is_bare or is_garbled):  # a scan that has been through OCR already
            layer = [each.box() for each in drawing.texts] if pictures else []
            scans = [picture for drawn, picture in pictures if drawn.overlaps(layer)]
            yield from ("\n".join(self._codes_in(picture, index)) for picture in scans)
            if not (pictures := [(drawn, picture) for drawn, picture in pictures if picture not in scans]):
                return
        may_be_outlined = is_bare or len(drawing.paths) > len(text)
        shapes = sum(api.FPDFPath_CountSegments(path.handle) // 10 for path in drawing.paths) if may_be_outlined else 0
        is_outlined = shapes > (max(_MANY_SHAPES, len(text)) if text.strip() else 5)
        if is_garbled or is_outlined or len(pictures) > (1 if is_bare else _MANY_PICTURES):
            yield self._ocr(_rendered(page, in_grey=False), index)
            pictures = [(drawn, picture) for drawn, picture in pictures if _is_partly_unseen(drawing, drawn)]
        for drawn, picture in pictures:  # each at its own resolution, and whole
            shown, covered = drawing.shown_region(drawn), drawing.covered_regions(drawn)
            drawing.unclip(drawn)
            image = picture.get_bitmap(render=True).to_pil()
            found = self._ocr(image.rotate(-page.get_rotation(), expand=True), index)
            if found and (covered or not shown.is_whole):
                unseen = cropping.without(image, [shown], covered)
                how = Hiding.COVERED if covered else Hiding.CROPPED
                found = cropping.hide_unseen(
                    self._reading, found, unseen.rotate(-page.get_rotation(), expand=True), how
                )
            yield found

    def _ocr(self, image: "Image", index: int) -> str:
        from mailweir.extract.pictures import ocr

        return ocr.recognise(self._reading, image, below(self._path, f"page {index + 1}"))

    def _codes(self, page: pdfium.PdfPage, index: int) -> list[str]:
        from mailweir.extract.pictures import codes

        found = codes.decode_closely(_rendered(page, in_grey=True))
        return codes.texts(self._reading, found, below(self._path, f"page {index + 1}"))

    def _codes_in(self, picture: pdfium.PdfImage, index: int) -> list[str]:
        from mailweir.extract.pictures import codes

        found = codes.decode(picture.get_bitmap().to_pil().convert("L"), [])
        return codes.texts(self._reading, found, below(self._path, f"page {index + 1}"))

    def _is_new_picture(self, picture: pdfium.PdfImage) -> bool:
        """A letterhead is read once, not on every page."""
        is_legible = max(picture.get_px_size()) >= sniff.SMALLEST_LEGIBLE_IMAGE
        return is_legible and self._is_new(hashlib.sha256(picture.get_data()).digest())

    def _may_be_a_code(self, picture: pdfium.PdfImage) -> bool:
        """One pixel for each module makes a square that is too small for OCR."""
        width, height = picture.get_px_size()
        is_small_square = _FEWEST_MODULES <= width == height < sniff.SMALLEST_LEGIBLE_IMAGE
        return is_small_square and self._is_new(bytes(picture.get_data()))

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _take(self, attachment: pdfium.PdfAttachment) -> None:
        with self._reading.guard(below(self._path, "attached file")):
            data = bytes(attachment.get_data())
            self._reading.spend(len(data))
            self.attached[attachment.get_name() or "attached file", data] = None


def _rendered(page: pdfium.PdfPage, *, in_grey: bool) -> "Image":
    image: Image = page.render(scale=_SCAN_PIXELS / max(*page.get_size(), 1), grayscale=in_grey).to_pil()
    return image


def _is_partly_unseen(drawing: Drawing, picture: Drawn) -> bool:
    return not drawing.shown_region(picture).is_whole or bool(drawing.covered_regions(picture))


def _is_garbled(text_page: pdfium.PdfTextPage, text: str) -> bool:
    """Whether the page's fonts fail to say which letters they draw."""
    sample = text[:: len(text) // 200 + 1]
    if sum(map(str.islower, sample)) * 2 > len(sample):
        return False
    count = text_page.count_chars()
    unmapped = [api.FPDFText_HasUnicodeMapError(text_page, index) == 1 for index in range(0, count, count // 40 + 1)]
    return sum(unmapped) * 5 > len(unmapped) or len(_UNMAPPED.findall(sample)) * 5 > len(sample)
