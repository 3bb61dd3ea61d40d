"""OpenDocument text, spreadsheets, presentations and drawings."""

import re
from collections import defaultdict
from io import BytesIO

from mailweir.extract import files
from mailweir.extract.archives.members import open_zip, zip_files, zip_member
from mailweir.extract.office import hidden_cells, office_xml
from mailweir.extract.office.elements import Element, attribute
from mailweir.extract.office.hidden_cells import HiddenCells
from mailweir.extract.office.hidden_text import OpenStyles, blank_formats
from mailweir.extract.office.open_slides import OpenSlides, inches
from mailweir.extract.office.sheets import read_cells
from mailweir.extract.pictures import cropping
from mailweir.extract.pictures.cropping import Region
from mailweir.extract.reading import File, Reading, below, password_needed

# Settings, and pictures of content that is read anyway.
_STYLING = re.compile(
    r"(?:.*/)?(?:mimetype|settings\.xml|layout-cache|manifest\.rdf|Thumbnails/thumbnail\.\w+|Configurations2/.*"
    r"|ObjectReplacements/[^/]*)|META-INF/\w+\.xml"
)
_LABELS = {"content.xml": "", "styles.xml": "headers and footers", "meta.xml": "properties"}
_GROUPED_NUMBER = re.compile(
    rb'office:value="(\d{7,20})"[^>]*+><text:p>((?=0|[^<]{0,9}\d-|[^<]{0,4}\d \d{4})[-\d() ]++)<'
)
_MAY_HIDE_CELLS = (b'visibility="', b'fo:color="#f', b'background-color="#000000', b"<number:text/>")
_PLAIN_CELL = re.compile(rb"<table:table-cell[^>]*+(?:(?<=/)>|>(?:<text:p>[^<]*+</text:p>)*+</table:table-cell>)")


def read(reading: Reading, file: File) -> None:
    archive = open_zip(reading, file.data)
    if b"encryption-data" in zip_member(archive, archive.getinfo("META-INF/manifest.xml")):
        raise password_needed()
    shared = zip_member(archive, archive.getinfo("styles.xml")) if "styles.xml" in archive.namelist() else b""
    shared_styles = office_xml.parse(reading, shared or b"<none/>", file.path, strict=False)
    clips: dict[str, list[str]] = defaultdict(list)
    # Pictures come last, when it is known how they are cropped.
    for member in sorted(zip_files(reading, archive), key=lambda member: not member.filename.endswith(".xml")):
        name = member.filename
        if not member.file_size or _STYLING.fullmatch(name):
            continue
        folder, _, base = name.rpartition("/")
        path = "/".join(filter(None, [file.path, folder, _LABELS.get(base, base)]))
        with reading.guard(path):
            data = zip_member(archive, member)
            if name == "content.xml" and b"<office:spreadsheet" in data:
                shown: dict[object, str] = {
                    float(value): text.decode() for value, text in _GROUPED_NUMBER.findall(data)
                }
                read_cells(reading, file.data, file.path, shown, _hidden_cells(reading, data, path, shared_styles))
                # Cells with comments, links or shapes stay, to be read like any other text.
                data, path = _PLAIN_CELL.sub(b"", data), below(path, "sheet notes")
            if base in _LABELS:
                root = office_xml.parse(reading, data, path)
                styles = OpenStyles(shared_styles, root)
                styles.mark(root)
                if root.find("{*}body/{*}presentation") is not None:
                    OpenSlides(shared_styles, root).mark(root)
                for picture in root.iterfind(".//{*}frame/{*}image"):
                    style = attribute(picture.getparent(), "style-name")
                    clips[attribute(picture, "href")].append(styles.clips.get(style, ""))
                office_xml.take_labels(reading, root)
                office_xml.take_comments(reading, root, file.path)
                reading.add(path, office_xml.text_of(reading, root, path))
            elif folder.endswith(("Pictures", "Fonts")):
                cropping.embed(reading, data, path, [_region(data, clip) for clip in clips[name]])
            else:
                files.attach(reading, data, file.path, name)


def _hidden_cells(reading: Reading, data: bytes, path: str, shared_styles: Element) -> dict[str, HiddenCells]:
    if not (any(sign in data for sign in _MAY_HIDE_CELLS) or blank_formats(shared_styles)):
        return {}
    root = office_xml.parse(reading, data, path, strict=False)
    styles = OpenStyles(shared_styles, root).cells
    return {attribute(table, "name"): hidden_cells.in_ods(table, styles) for table in root.iter("{*}table")}


def _region(picture: bytes, clip: str) -> Region:
    """A clip gives the lengths that are cut from the top, right, bottom and left of the picture at its own size."""
    lengths = inches(clip)
    if len(lengths) != 4 or not any(lengths):
        return Region()
    from PIL import Image, UnidentifiedImageError

    try:
        image = Image.open(BytesIO(picture))
    except UnidentifiedImageError:  # a drawing
        return Region()
    dots = float(image.info.get("dpi", (0,))[0]) or 96
    top, right, bottom, left = (length * dots for length in lengths)
    return Region.inside(left / image.width, top / image.height, right / image.width, bottom / image.height)
