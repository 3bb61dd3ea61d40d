"""What a page draws, in which order, and what that leaves out of sight."""

import ctypes
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from typing import TYPE_CHECKING, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as api

from mailweir.extract.hiding import Hiding, hide
from mailweir.extract.pdf.words import PageText, Word
from mailweir.extract.pictures.cropping import Region

if TYPE_CHECKING:
    from PIL.Image import Image

Box = tuple[float, float, float, float]  # left, bottom, right and top

_THINNEST_COVER = 4  # points; thinner shapes are rules and underlines
_WHITE, _FAINT = 240, 12  # of 255
_THINNEST_MODULE, _THICKEST_MODULE, _LONGEST_MODULES, _LARGEST_CODE = 0.55, 10, 40, 300  # points
_SIDES_OF_A_BOX, _SIDES_OF_A_CODE = 5, 200
_BLOWN_UP = 1000
_PROOF_PIXELS = 1400
_MOST_PAIRS = 200_000  # past this, rendering is quicker than comparing each text with each shape
_FILLING = (api.FPDF_TEXTRENDERMODE_FILL, api.FPDF_TEXTRENDERMODE_FILL_CLIP)


class Drawn(NamedTuple):
    order: int
    handle: object
    matrix: pdfium.PdfMatrix | None  # from the form that holds it to the page
    forms: tuple["Drawn", ...]

    def box(self) -> Box:
        sides = [ctypes.c_float() for _ in range(4)]
        api.FPDFPageObj_GetBounds(self.handle, *sides)
        left, bottom, right, top = (side.value for side in sides)
        return self.on_page((left, bottom, right, top))

    def overlaps(self, boxes: Iterable[Box]) -> bool:
        own = self.box()
        return any(_area(_common(own, box)) for box in boxes)

    def on_page(self, box: Box) -> Box:
        return self.matrix.on_rect(*box) if self.matrix else box

    def own_matrix(self) -> pdfium.PdfMatrix:
        raw = api.FS_MATRIX()
        api.FPDFPageObj_GetMatrix(self.handle, raw)
        own = pdfium.PdfMatrix.from_raw(raw)
        return own.multiply(self.matrix) if self.matrix else own


class _Fill(NamedTuple):
    order: int
    box: Box
    lightness: int
    is_opaque: bool


class Drawing:
    def __init__(self, page: pdfium.PdfPage, covering_notes: Iterable[Box] = ()) -> None:
        self._page = page
        self._channels = (ctypes.c_uint * 4)()
        self._colour = [ctypes.pointer(ctypes.c_uint.from_buffer(self._channels, 4 * each)) for each in range(4)]
        self.texts: list[Drawn] = []
        self.pictures: list[Drawn] = []
        self.paths: list[Drawn] = []
        self._count = 0
        self._walk((api.FPDFPage_GetObject(page.raw, n) for n in range(api.FPDFPage_CountObjects(page))), ())
        self._notes = [_Fill(self._count + 1, box, 0, is_opaque=False) for box in covering_notes]
        self._modes = [api.FPDFTextObj_GetTextRenderMode(text.handle) for text in self.texts]
        self.has_invisible_text = api.FPDF_TEXTRENDERMODE_INVISIBLE in self._modes

    def _walk(self, handles: Iterable[object], forms: tuple[Drawn, ...]) -> None:
        matrix = forms[-1].own_matrix() if forms else None
        lists = {api.FPDF_PAGEOBJ_TEXT: self.texts, api.FPDF_PAGEOBJ_IMAGE: self.pictures}
        for handle in handles:
            self._count += 1
            kind, drawn = api.FPDFPageObj_GetType(handle), Drawn(self._count, handle, matrix, forms)
            if kind == api.FPDF_PAGEOBJ_FORM:
                inner = (api.FPDFFormObj_GetObject(handle, n) for n in range(api.FPDFFormObj_CountObjects(handle)))
                self._walk(inner, (*forms, drawn))
            else:
                lists.get(kind, self.paths).append(drawn)

    @cached_property
    def _fills(self) -> list[_Fill]:
        fills, mode, is_stroked = [], ctypes.c_int(), ctypes.c_int()
        for path in self.paths:
            if api.FPDFPath_GetDrawMode(path.handle, mode, is_stroked) and mode.value:
                left, bottom, right, top = box = path.box()
                if min(right - left, top - bottom) >= _THINNEST_COVER:
                    is_plain = api.FPDFPath_CountSegments(path.handle) <= 5
                    is_opaque = is_plain and not api.FPDFPageObj_HasTransparency(path.handle)
                    fills.append(_Fill(path.order, box, self._lightness(path), is_opaque))
        return fills + self._notes

    def may_draw_a_code(self) -> bool:
        """A QR code or its like is drawn as many small boxes, or as one small shape of very many sides."""
        sides = 0
        for path in self.paths:
            count = api.FPDFPath_CountSegments(path.handle)
            if count > _SIDES_OF_A_BOX or len(self.paths) * _SIDES_OF_A_BOX >= _SIDES_OF_A_CODE:
                left, bottom, right, top = path.box()
                thinner, longer = sorted((right - left, top - bottom))
                is_module = longer < _LONGEST_MODULES and _THINNEST_MODULE < thinner < _THICKEST_MODULE
                sides += count if is_module or (count > 4 * _SIDES_OF_A_BOX and longer < _LARGEST_CODE) else 0
        return sides >= _SIDES_OF_A_CODE

    def _lightness(self, drawn: Drawn) -> int:
        if not api.FPDFPageObj_GetFillColor(drawn.handle, *self._colour):
            return 0
        red, green, blue, opacity = self._channels
        return 255 - (255 - (3 * red + 6 * green + blue) // 10) * opacity // 255

    @cached_property
    def suspects(self) -> dict[int, tuple[Drawn, Hiding]]:
        """The texts that may be out of sight, by their addresses. Most pages have none, and are never rendered."""
        page = self._page.get_bbox()
        # A picture that fills the page is a scan, and the text on it or under it is what OCR read there.
        pictures = [_Fill(each.order, each.box(), 0, is_opaque=False) for each in self.pictures]
        covers = self._fills + [picture for picture in pictures if _area(picture.box) < _area(page) / 2]
        covers.sort()
        found = {}
        for text, mode in zip(self.texts, self._modes, strict=True):
            is_invisible = mode == api.FPDF_TEXTRENDERMODE_INVISIBLE
            ink = self._lightness(text) if mode in _FILLING else -255
            how = Hiding.TEXT if is_invisible and not pictures else Hiding.WHITE if ink >= _WHITE else None
            if len(covers) * len(self.texts) > _MOST_PAIRS:
                how = how or (None if is_invisible else Hiding.COVERED)
            elif covers:
                box = text.box()
                touching = [cover for cover in covers if _area(_common(cover.box, box)) > 0]
                if is_invisible and pictures:
                    how = Hiding.COVERED if any(self._is_box_on_scan(cover) for cover in touching) else None
                elif any(cover.order > text.order or abs(cover.lightness - ink) < _FAINT for cover in touching):
                    how = how or Hiding.COVERED
                elif touching and touching[-1].is_opaque and _common(touching[-1].box, box) == box:
                    how = how if is_invisible else None
            if how:
                found[_address(text.handle)] = text, how
        return found

    def _is_box_on_scan(self, cover: _Fill) -> bool:
        return cover.order > self.pictures[-1].order and (cover.is_opaque or cover in self._notes)

    def marked(self, words: Iterable[Word], text: PageText, text_page: pdfium.PdfTextPage) -> Iterator[Word]:
        """A suspect's word is hidden if the page looks the same without it."""
        left, bottom, right, top = page = self._page.get_bbox()
        for word in words:
            how = None
            if not (text.is_turned or (left <= word.right and word.left <= right and bottom <= word.middle <= top)):
                how = Hiding.OFF_PAGE
            elif self.suspects:
                drawn, how = self.suspects.get(
                    _address(api.FPDFText_GetTextObject(text_page, word.first)), (None, None)
                )
                if drawn and not self._is_unseen(drawn, _common(text.page_box(word), page)):
                    how = None
            if how:
                word.text = hide(word.text, how)
            yield word

    def _is_unseen(self, text: Drawn, box: Box) -> bool:
        left, bottom, right, top = box
        whole, difference, position = self._proofs
        xs, ys = zip(position.to_bitmap(left, bottom), position.to_bitmap(right, top), strict=True)
        if min(max(xs) - min(xs), max(ys) - min(ys)) < 3:  # too small to tell, as a full stop is
            return False
        margin = (max(ys) - min(ys)) // 4  # the tips of letters may stick out of a box
        pixels = min(xs), min(ys) + margin, max(xs), max(ys) - margin
        if api.FPDFTextObj_GetTextRenderMode(text.handle) == api.FPDF_TEXTRENDERMODE_INVISIBLE:
            # It is never drawn, but stands for letters in a scan or in outlines, unless the place is blank.
            return sum(map(bool, whole.crop(pixels).histogram())) < 4
        changed = difference.crop(pixels).getbbox()
        return not changed or changed[2] - changed[0] < 0.4 * (max(xs) - min(xs))

    @cached_property
    def _proofs(self) -> tuple["Image", "Image", pdfium.PdfPosConv]:
        """The page, where it changes without the suspects, and how to find a place in both."""
        from PIL import ImageChops

        scale = _PROOF_PIXELS / max(*self._page.get_size(), 1)
        whole = self._page.render(scale=scale, grayscale=True, may_draw_forms=False)
        for text, _ in self.suspects.values():
            api.FPDFPageObj_SetIsActive(text.handle, False)
        without = self._page.render(scale=scale, grayscale=True, may_draw_forms=False).to_pil()
        for text, _ in self.suspects.values():
            api.FPDFPageObj_SetIsActive(text.handle, True)
        image = whole.to_pil().copy()
        difference = ImageChops.difference(image, without).point(lambda change: 255 * (change > _FAINT))
        return image, difference, whole.get_posconv(self._page)

    def shown_region(self, picture: Drawn) -> Region:
        box = self._page.get_bbox()
        for drawn in (*picture.forms, picture):
            for clip in _clips(drawn.handle):
                box = _common(box, drawn.on_page(clip))
        return _region(picture, box)

    def unclip(self, picture: Drawn) -> None:
        """So that it renders whole. A clip cannot be taken off, but it can be blown up around its middle."""
        if clips := list(_clips(picture.handle)):
            left, bottom, right, top = reduce(_common, clips)
            shift = (1 - _BLOWN_UP) / 2
            api.FPDFPageObj_TransformClipPath(
                picture.handle, _BLOWN_UP, 0, 0, _BLOWN_UP, shift * (left + right), shift * (bottom + top)
            )

    def covered_regions(self, picture: Drawn) -> list[Region]:
        box = picture.box()
        covers = (
            fill for fill in self._fills if fill.order > picture.order and (fill.is_opaque or fill in self._notes)
        )
        return [_region(picture, cover.box) for cover in covers if _area(_common(cover.box, box))]


def _region(picture: Drawn, box: Box) -> Region:
    """A box on the page in shares of a picture, as it is when drawn upright."""
    left, bottom, right, top = whole = picture.box()
    width, height = max(right - left, 1), max(top - bottom, 1)
    x0, y0, x1, y1 = _common(box, whole)
    return Region((x0 - left) / width, (top - y1) / height, (x1 - left) / width, (top - y0) / height)


def _clips(handle: object) -> Iterator[Box]:
    clip, x, y = api.FPDFPageObj_GetClipPath(handle), ctypes.c_float(), ctypes.c_float()
    for path in range(api.FPDFClipPath_CountPaths(clip) if clip else 0):
        points = []
        for segment in range(api.FPDFClipPath_CountPathSegments(clip, path)):
            api.FPDFPathSegment_GetPoint(api.FPDFClipPath_GetPathSegment(clip, path, segment), x, y)
            points.append((x.value, y.value))
        if points:
            xs, ys = zip(*points, strict=True)
            yield min(xs), min(ys), max(xs), max(ys)


def _common(one: Box, other: Box) -> Box:
    (left, bottom, right, top), (left_2, bottom_2, right_2, top_2) = one, other
    left, bottom = max(left, left_2), max(bottom, bottom_2)
    return left, bottom, max(min(right, right_2), left), max(min(top, top_2), bottom)


def _area(box: Box) -> float:
    left, bottom, right, top = box
    return (right - left) * (top - bottom)


def _address(handle: object) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0  # type: ignore[arg-type]
