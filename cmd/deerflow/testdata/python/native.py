"""Makes the workbook that the agent is given, or checks what it made, with the machine's own Python."""

import sys
from collections import Counter
from pathlib import Path

import docx
import openpyxl
import pptx
import pypdf  # type: ignore[import-not-found,unused-ignore]
from PIL import Image

action, folder = sys.argv[1], Path(sys.argv[2])
regions = ["华东", "华北", "华南", "西南", "东北"]
sales = [(regions[n * n % 11 % 5], n * 7919 % 1000) for n in range(50_000)]

if action == "make":
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("销售")
    for row in [("地区", "销售额"), *sales]:
        sheet.append(row)
    book.save(folder / "sales.xlsx")
    sys.exit()

totals = Counter[str]()
for region, amount in sales:
    totals[region] += amount
lines = [f"{region}：{total}" for region, total in totals.most_common()]
chart = (folder / "chart.png").read_bytes()

# Along a row near the axis, each region has one bar.
picture = Image.open(folder / "chart.png").convert("RGB")
bars = "".join("#" if picture.getpixel((x, 400)) == (31, 119, 180) else " " for x in range(picture.width))
assert len(bars.split()) == len(totals), bars

title, body, drawing = pptx.Presentation(str(folder / "report.pptx")).slides[0].shapes
assert (title.text, body.text.split("\n"), drawing.image.blob) == ("销售报告", lines, chart)

report = docx.Document(str(folder / "report.docx"))
assert [p.text for p in report.paragraphs if p.text] == ["销售报告", *lines] and len(report.inline_shapes) == 1

assert list(openpyxl.load_workbook(folder / "report.xlsx")["汇总"].values) == [("地区", "销售额"), *totals.most_common()]

page = pypdf.PdfReader(folder / "report.pdf", strict=True).pages[0]
assert page.extract_text().split() == lines and len(page.images) == 1, page.extract_text()
