# A skill that makes a spreadsheet. Each row of months.csv is a case, and a verifier that the agent
# never sees opens the workbook and scores it.
version: 1
agent: builtin
model: scripted # plays each case's script, for free; a real model ignores the scripts
timeout: 3m
skills: [skills/expense-report]
requires: [python3 --version]

cases:
  - dataset: months.csv
    id: report-{{month}}
    prompt: Make the expense report for {{month}} from receipts.csv.
    files: receipts
    checks:
      - skill_used: expense-report
      - unchanged: receipts.csv
      - answer_contains: "{{total}}"
      - run:
          files: verifier
          command: python3 score_workbook.py report.xlsx "$VETRUN_ROW_TOTAL" "$VETRUN_ROW_RECEIPTS"
          score: score.txt
    script:
      - skill: expense-report
      - write: { path: month.txt, text: "{{month}}" }
      - shell: python3 "$(find ~ -name make_report.py | head -n 1)" receipts.csv "$(cat month.txt)" report.xlsx
      - say: report.xlsx lists {{receipts}} receipts, which come to {{total}}.
