"""What a model might write: a chart, a deck, a report, a workbook and a PDF, from a workbook of sales."""

import sys
from pathlib import Path

import docx
import matplotlib.pyplot as plt  # type: ignore[import-not-found]
import pandas as pd  # type: ignore[import-untyped,import-not-found,unused-ignore]
import pptx
from docx.shared import Inches
from pptx.util import Cm
from reportlab.lib.styles import ParagraphStyle  # type: ignore[import-untyped,import-not-found,unused-ignore]
from reportlab.pdfbase import pdfmetrics, ttfonts  # type: ignore[import-untyped,import-not-found,unused-ignore]
from reportlab.platypus import Image, Paragraph, SimpleDocTemplate  # type: ignore[import-untyped,import-not-found,unused-ignore]

rows, outputs = pd.read_excel(sys.argv[1]), Path(sys.argv[2])
totals = rows.groupby("地区")["销售额"].sum().sort_values(ascending=False)
chart = str(outputs / "chart.png")
lines = [f"{region}：{total}" for region, total in totals.items()]

totals.plot.bar(title="各地区销售额", ylabel="销售额（元）", rot=0)
plt.tight_layout()
plt.savefig(chart)

deck = pptx.Presentation()
slide = deck.slides.add_slide(deck.slide_layouts[1])
slide.shapes.title.text, slide.placeholders[1].text = "销售报告", "\n".join(lines)
slide.shapes.add_picture(chart, Cm(12), Cm(6), width=Cm(12))
deck.save(str(outputs / "report.pptx"))

report = docx.Document()
report.add_heading("销售报告")
for line in lines:
    report.add_paragraph(line)
report.add_picture(chart, width=Inches(5))
report.save(str(outputs / "report.docx"))

totals.to_excel(outputs / "report.xlsx", sheet_name="汇总")

pdfmetrics.registerFont(ttfonts.TTFont("Chinese", "/usr/share/fonts/truetype/wqy-microhei.ttc"))
style = ParagraphStyle("body", fontName="Chinese")
SimpleDocTemplate(str(outputs / "report.pdf")).build([*(Paragraph(line, style) for line in lines), Image(chart, 400, 300)])
print(len(rows), "rows")
