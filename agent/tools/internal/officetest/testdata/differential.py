"""Writes random office files, and checks our text of each against what its library reads back.

Run it as `write FOLDER SEED` and then, once each NAME has a NAME.txt, as `check FOLDER`.
"""

import csv
import datetime as dt
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

import docx
import openpyxl
import pptx
from docx.table import Table
from docx.text.paragraph import Paragraph
from openpyxl.comments import Comment
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from pptx.util import Inches

FILES_OF_EACH_KIND = 20
STEMS = ["tea", "Café", "销售", "Ωμέγα", "🍵", "R&D", "<b>", "a,b", 'say"so"', "it's", "$", "50%"]
NUMBER_FORMATS = ["General", "0", "0.00", "#,##0;[Red]#,##0", "0%", "0.0,,", "0.00E+00", "# ?/?", ";;;", '0" days"']
DATE_FORMATS = ["yyyy-mm-dd", "mm-dd-yy", "d-mmm", 'yyyy"年"m"月"d"日"', "[$-F800]dddd, mmmm dd, yyyy", "m/d/yy h:mm"]

Value = str | float | dt.date | dt.time | dt.timedelta


def word(rng: Random) -> str:
    return f"{rng.choice(STEMS)}{rng.randrange(10**6)}"


def words(rng: Random) -> str:
    return " ".join(word(rng) for _ in range(rng.randint(1, 4)))


def random_cell(rng: Random) -> tuple[Value, str]:
    moment = dt.datetime.fromisoformat("1905-01-01") + dt.timedelta(seconds=rng.randrange(6 * 10**9))
    choices: list[tuple[Value, str]] = [
        (rng.uniform(-1, 1) * 10 ** rng.randint(-12, 25), rng.choice(NUMBER_FORMATS)),
        (rng.randrange(-(10**15), 10**15), rng.choice(NUMBER_FORMATS)),
        (moment, rng.choice(DATE_FORMATS)),
        (moment.date(), rng.choice(DATE_FORMATS)),
        (moment.time(), rng.choice(["h:mm", "h:mm:ss AM/PM"])),
        (dt.timedelta(seconds=rng.randrange(10**7)), "[h]:mm:ss"),
        (rng.choice(["", " ", "a\n"]) + words(rng), "General"),
        (rng.choice(["007", "1e5", "#N/A", "=SUM(A1:A2)", '=IF(A1>0,"a","b")']), "General"),
        (rng.random() < 0.5, "General"),
    ]
    return rng.choice(choices)


def write_workbook(rng: Random, path: Path) -> None:
    book = openpyxl.Workbook()
    if rng.random() < 0.3:
        book.epoch = CALENDAR_MAC_1904
    for index in range(rng.randint(1, 3)):
        sheet = book.create_sheet(f"表 {index}")
        sheet.sheet_state = "hidden" if rng.random() < 0.3 else "visible"
        for _ in range(rng.randint(1, 200)):
            cell = sheet.cell(rng.choice([1, 1, 500]) + rng.randrange(40), rng.randint(1, 30))
            cell.value, cell.number_format = random_cell(rng)
            if rng.random() < 0.03:
                cell.comment = Comment(words(rng), "Ann")
            if rng.random() < 0.03:
                sheet.row_dimensions[cell.row].hidden = True
    book.save(path)


def rows_of(text: str) -> dict[int, list[str]]:
    """Gives the rows of one sheet's text by their numbers, as a reader of its notes would count them."""
    lines = [line for line in text.split("\n") if not line.startswith("[") or line.startswith("[Rows ")]
    rows, number = {}, 0
    for row in csv.reader(line + "\n" for line in lines):
        gap = re.fullmatch(r"\[Rows \d+ to (\d+) are empty\.]", "".join(row))
        number = int(gap[1]) if gap else number + 1
        rows[number] = [] if gap else row
    return rows


def is_same(ours: str, value: object) -> bool:
    match value:
        case bool():
            return ours == str(value).upper()
        case int() | float():
            return float(ours) == float(value)
        case dt.datetime():
            return dt.datetime.fromisoformat(ours) == value
        case dt.time():
            return dt.time.fromisoformat(ours) == value
        case dt.timedelta():
            hours, minutes, seconds = map(float, ours.split(":"))
            return dt.timedelta(hours=hours, minutes=minutes, seconds=seconds) == value
    return ours == value


def check_workbook(path: Path, text: str) -> int:
    sheets = openpyxl.load_workbook(path).worksheets
    count = 0
    for sheet, section in zip(sheets, text.split("## Sheet: ")[1:], strict=True):
        heading, body = section.split("\n", 1)
        assert heading == sheet.title + (" (hidden)" if sheet.sheet_state == "hidden" else ""), heading
        rows = rows_of(body)
        for number, cells in enumerate(sheet.iter_rows(min_row=1), 1):
            row = rows.get(number, [])
            is_marked = row[-1:] == ["[hidden row]"]
            assert is_marked == bool(sheet.row_dimensions[number].hidden), f"{heading}, row {number}"
            for cell, ours in zip(cells, row[: len(row) - is_marked] + [""] * len(cells), strict=False):
                value = "" if cell.value is None else cell.value
                assert is_same(ours, value), f"{heading}, {cell.coordinate}: {ours!r} is not {value!r}"
                assert not cell.comment or f"[Comment on {cell.coordinate} by Ann: {cell.comment.text}]" in body
                count += cell.value is not None
    return count


def write_document(rng: Random, path: Path) -> None:
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = words(rng)
    for _ in range(rng.randint(1, 40)):
        if rng.random() < 0.15:
            for row in document.add_table(rng.randint(1, 3), rng.randint(1, 4)).rows:
                for cell in row.cells:
                    cell.text = words(rng)
            continue
        paragraph = document.add_paragraph(style=rng.choice([None, None, "Heading 2", "List Bullet", "List Number"]))
        for _ in range(rng.randint(1, 6)):
            text, effect = word(rng), rng.choice(["bold", "italic", "strike", "hidden", "superscript", "subscript"])
            # An editor splits a word into runs at any point.
            cut = rng.randrange(len(text))
            for piece in (text[:cut], text[cut:]):
                setattr(paragraph.add_run(piece).font, effect, True)
            paragraph.add_run(rng.choice([" ", " ", "\t", "\n"]))
        if rng.random() < 0.1:
            document.add_comment(paragraph.runs[-1], words(rng), author="Ann")
    document.save(str(path))


def marked_words(paragraph: Paragraph) -> Iterator[str]:
    runs = [run for run in paragraph.runs if not run.text.isspace()]
    for first, second in zip(runs[::2], runs[1::2], strict=False):
        text, font = first.text + second.text, second.font
        if font.superscript or font.subscript:
            yield f"{'^' if font.superscript else '_'}({text})"
        else:
            yield f"~~{text}~~" if font.strike else f"[hidden: {text}]" if font.hidden else text


def document_words(path: Path) -> Iterator[str]:
    document = docx.Document(str(path))
    clauses = 0
    for block in document.iter_inner_content():
        if isinstance(block, Table):
            yield from ("| " + " | ".join(cell.text for cell in row.cells) + " |" for row in block.rows)
            continue
        style = block.style.name if block.style else ""
        clauses += style == "List Number"
        start = {"List Number": f"\n{clauses}. ", "List Bullet": "\n- ", "Heading 2": "\n## "}.get(style, "\n")
        first, *rest = marked_words(block)
        yield from (start + first, *rest)
    yield from (comment.text for comment in document.comments)
    yield document.sections[0].header.paragraphs[0].text


def write_deck(rng: Random, path: Path) -> None:
    deck, inch = pptx.Presentation(), Inches(1)
    for _ in range(rng.randint(1, 6)):
        slide = deck.slides.add_slide(deck.slide_layouts[rng.choice([0, 1, 3])])
        for placeholder in slide.placeholders:
            placeholder.text = words(rng)
        slide.shapes.add_textbox(inch, inch, inch, inch).text = words(rng) + "\n" + words(rng)
        for cell in slide.shapes.add_table(2, 3, inch, inch, inch, inch).table.iter_cells():
            cell.text = words(rng)
        slide.notes_slide.notes_text_frame.text = words(rng)
    deck.save(str(path))


def deck_words(path: Path) -> Iterator[str]:
    for number, slide in enumerate(pptx.Presentation(str(path)).slides, 1):
        yield f"## Slide {number}: "
        for shape in slide.shapes:
            yield from (cell.text for cell in shape.table.iter_cells()) if shape.has_table else [shape.text]
        yield "Notes: " + slide.notes_slide.notes_text_frame.text


def check_order(wanted: Iterable[str], text: str) -> int:
    count, position, text = 0, 0, "\n" + text
    for piece in wanted:
        found = text.find(piece, position)
        assert found >= 0, f"{piece!r} is not in {text[position:][:300]!r}"
        count, position = count + 1, found + len(piece)
    return count


def write(folder: Path, seed: int) -> None:
    rng = Random(seed)
    for index in range(FILES_OF_EACH_KIND):
        write_workbook(rng, folder / f"{index}.xlsx")
        write_document(rng, folder / f"{index}.docx")
        write_deck(rng, folder / f"{index}.pptx")


def check(folder: Path) -> None:
    count = 0
    for index in range(FILES_OF_EACH_KIND):
        xlsx, document, deck = (folder / f"{index}.{kind}" for kind in ("xlsx", "docx", "pptx"))
        count += check_workbook(xlsx, Path(f"{xlsx}.txt").read_text("utf-8"))
        count += check_order(document_words(document), Path(f"{document}.txt").read_text("utf-8"))
        count += check_order(deck_words(deck), Path(f"{deck}.txt").read_text("utf-8"))
    print(f"{count} values and phrases agree")


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        check(Path(sys.argv[2]))
