"""Writes one month's receipts to a workbook: make_report.py RECEIPTS.csv YYYY-MM OUT.xlsx"""

import csv
import sys
import zipfile
from decimal import Decimal
from xml.sax.saxutils import escape

FORMATS = "http://schemas.openxmlformats.org"
MAIN = f"{FORMATS}/spreadsheetml/2006/main"
LINKS = f"{FORMATS}/officeDocument/2006/relationships"
MEDIA = "application/vnd.openxmlformats-"


def link(kind: str, target: str) -> str:
    return (
        f'<Relationships xmlns="{FORMATS}/package/2006/relationships">'
        f'<Relationship Id="r1" Type="{LINKS}/{kind}" Target="{target}"/></Relationships>'
    )


def text(value: str) -> str:
    return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'


def write_workbook(path: str, rows: list[str]) -> None:
    sheet = "".join(f"<row>{row}</row>" for row in rows)
    parts = {
        "[Content_Types].xml": (
            f'<Types xmlns="{FORMATS}/package/2006/content-types">'
            f'<Default Extension="rels" ContentType="{MEDIA}package.relationships+xml"/>'
            '<Override PartName="/xl/workbook.xml" '
            f'ContentType="{MEDIA}officedocument.spreadsheetml.sheet.main+xml"/>'
            '<Override PartName="/xl/worksheets/sheet1.xml" '
            f'ContentType="{MEDIA}officedocument.spreadsheetml.worksheet+xml"/></Types>'
        ),
        "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
        "xl/workbook.xml": (
            f'<workbook xmlns="{MAIN}" xmlns:r="{LINKS}">'
            '<sheets><sheet name="Expenses" sheetId="1" r:id="r1"/></sheets></workbook>'
        ),
        "xl/worksheets/sheet1.xml": (
            f'<worksheet xmlns="{MAIN}"><sheetData>{sheet}</sheetData></worksheet>'
        ),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as workbook:
        for name, xml in parts.items():
            workbook.writestr(name, xml)


def main(receipts: str, month: str, out: str) -> None:
    with open(receipts, encoding="utf-8-sig", newline="") as file:
        claimed = [
            receipt
            for receipt in csv.DictReader(file)
            if receipt["date"].startswith(month) and receipt["paid_by"] != "company"
        ]
    total = sum(Decimal(receipt["amount"]) for receipt in claimed)
    rows = [text("Date") + text("Payee") + text("Amount")]
    rows += [
        f"{text(receipt['date'])}{text(receipt['payee'])}<c><v>{Decimal(receipt['amount'])}</v></c>"
        for receipt in claimed
    ]
    rows.append(f"{text('Total')}<c/><c><f>SUM(C2:C{len(rows)})</f><v>{total}</v></c>")
    write_workbook(out, rows)
    print(f"{len(claimed)} receipts, {total} in all")


if __name__ == "__main__":
    main(*sys.argv[1:])
