"""Scans, photos and screenshots."""

import warnings
from io import BytesIO
from zipfile import is_zipfile

from pi_heif.as_plugin import register_heif_opener
from PIL import ExifTags, Image, ImageOps

from mailweir.core.content import Layout, PartRole, Status
from mailweir.extract import files, xmp
from mailweir.extract.pictures import ocr
from mailweir.extract.reading import File, Reading, below
from mailweir.extract.text.charsets import decode

register_heif_opener()
Image.MAX_IMAGE_PIXELS = 150_000_000  # Pillow refuses twice this; phones take 200 million
warnings.simplefilter("ignore", Image.DecompressionBombWarning)

_FORMATS = ["PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP", "AVIF", "HEIF", "JPEG2000"]
_ANIMATION_SAMPLES = 4
_KEPT_PIXELS = 9_000_000  # at least
_COLOUR_SIZE = 640, 640  # at least
_STRIP_ROWS = 64
_CAPTIONS = (ExifTags.Base.ImageDescription, ExifTags.Base.XPTitle, ExifTags.Base.XPComment, ExifTags.Base.XPSubject)


def read(reading: Reading, file: File) -> None:
    image = Image.open(BytesIO(file.data), formats=_FORMATS)
    captions = _captions(image)
    colours = None
    if image.mode == "RGB" and image.draft("L", (2400, 2400)):  # a JPEG, which keeps its colours coarsely anyway
        colours = Image.open(BytesIO(file.data), formats=_FORMATS)
        colours.draft("RGB", _COLOUR_SIZE)
    image.draft(None, (2400, 2400))
    # The further pictures of a phone's JPEG are depth and brightness maps.
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    step = 1 if image.format in ("TIFF", "HEIF") else -(-count // _ANIMATION_SAMPLES)
    pages = []
    with reading.guard(file.path):
        for index in range(0, count, step):
            image.seek(index)
            pages.append(ocr.recognise(reading, _upright(_shrunk(image)), file.path, colours and _upright(colours)))
    reading.add(file.path, "\f".join(pages), PartRole.FILE, Layout.PAGES if count > 1 else Layout.LINES)
    if step > 1 and len(set(pages)) > 1 and sum(map(len, pages)) > 200:
        reading.mark(file.path, Status.PARTIAL, "it is an animation whose text changes")
    reading.add(below(file.path, "caption"), captions)
    if is_zipfile(BytesIO(file.data)):  # an archive behind the picture
        files.read(reading, file._replace(path=below(file.path, "archive")), "application/zip")


def _upright(image: Image.Image) -> Image.Image:
    is_turned = image.getexif().get(ExifTags.Base.Orientation, 1) != 1
    return ImageOps.exif_transpose(image) if is_turned else image  # which would copy it in any case


def _shrunk(image: Image.Image) -> Image.Image:
    """Strip by strip, since each copy of a very large picture takes hundreds of megabytes."""
    factor = int((image.width * image.height / _KEPT_PIXELS) ** 0.5)
    if factor < 2:
        return image
    mode = "RGBA" if image.has_transparency_data else "I" if image.mode.startswith("I") else "RGB"
    mode = "L" if mode == "RGB" and image.mode in ("1", "L") else mode
    small = Image.new(mode, (-(-image.width // factor), -(-image.height // factor)))
    for top in range(0, image.height, _STRIP_ROWS * factor):
        strip = image.crop((0, top, image.width, min(top + _STRIP_ROWS * factor, image.height)))
        small.paste(strip.convert(mode).reduce(factor), (0, top // factor))
    small.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return small


def _captions(image: Image.Image) -> str:
    exif = image.getexif()
    comment = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.UserComment)
    if isinstance(comment, bytes):
        comment = comment[8:]  # after the name of its charset
    values = [comment, *map(exif.get, _CAPTIONS), *map(image.info.get, ("comment", "Comment", "Description", "Title"))]
    texts = (decode(value.replace(b"\0", b"")) if isinstance(value, bytes) else value for value in values)
    written = [*texts, *xmp.written_in(packet if isinstance(packet := image.info.get("xmp"), bytes) else b"")]
    return "\n".join(dict.fromkeys(text for text in written if isinstance(text, str) and text.strip()))
