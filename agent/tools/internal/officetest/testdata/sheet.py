"""Writes a sheet of ten columns, or prints the CPU-seconds that openpyxl takes to make CSV of it."""

import csv
import datetime
import random
import sys
import time

import openpyxl


def write(name: str, rows: int) -> None:
    rng = random.Random(1)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Orders")
    for row in range(rows):
        day = datetime.date(2024, 1, 1) + datetime.timedelta(days=row % 700)
        texts = [f"Customer {rng.randrange(5000)}", rng.choice(["East", "West", "华北"]), f"SO-{row:07}"]
        amounts = [round(rng.uniform(-1e4, 1e5), 2) for _ in range(3)]
        sheet.append([row, day, *texts, *amounts, rng.random(), rng.randrange(100)])
    book.save(name)


def read(name: str) -> None:
    """Uses openpyxl's fastest way, which gives values and nothing else."""
    start = time.process_time()
    book = openpyxl.load_workbook(name, read_only=True, data_only=True)
    with open(name + ".csv", "w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows(book.worksheets[0].iter_rows(values_only=True))
    print(time.process_time() - start)


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(sys.argv[2], int(sys.argv[3]))
    else:
        read(sys.argv[2])
