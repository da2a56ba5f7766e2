"""Scores a report from 0 to 1: score_workbook.py REPORT.xlsx TOTAL RECEIPTS"""

import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree


def faults(report: str, total: float, receipts: int) -> dict[str, bool]:
    with zipfile.ZipFile(report) as workbook:
        sheet = ElementTree.fromstring(workbook.read("xl/worksheets/sheet1.xml"))
    formulas = [formula.text or "" for formula in sheet.iterfind(".//{*}f")]
    amounts = [
        float(value)
        for cell in sheet.iterfind(".//{*}c")
        if cell.get("t", "n") == "n" and cell.find("{*}f") is None
        if (value := cell.findtext("{*}v"))
    ]
    return {
        f"{len(amounts)} amounts, and not {receipts}": len(amounts) != receipts,
        f"a sum of {sum(amounts):.2f}, and not {total}": abs(sum(amounts) - total) > 0.005,
        "no SUM formula": not any(formula.startswith("SUM(") for formula in formulas),
    }


def main(report: str, total: str, receipts: str) -> None:
    try:
        found = faults(report, float(total), int(receipts))
    except (OSError, KeyError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        found = {f"no workbook: {error}": True}
    present = [fault for fault, is_present in found.items() if is_present]
    print("\n".join(present))
    Path("score.txt").write_text(str(1 - len(present) / len(found)))


if __name__ == "__main__":
    main(*sys.argv[1:])
