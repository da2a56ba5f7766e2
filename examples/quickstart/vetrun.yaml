# Does the agent write release notes the way this project wants, and only when asked?
version: 1
agent: builtin
model: scripted # plays each case's script, for free; a real model ignores the scripts
trials: 3
timeout: 3m
skills: [skills/release-notes]

cases:
  - id: drafts-notes
    prompt: Draft the release notes for v2.0.
    files: project
    checks:
      - skill_used: release-notes
      - file_exists: NOTES.md
      - run: grep -q '^## Breaking' NOTES.md
      - run: |
          for number in 38 41 44; do
            grep -q "#$number" NOTES.md
          done
      - run: "! grep -q '#43' NOTES.md" # an internal change, which the skill says to leave out
      - answer_contains: v2.0
      - not_called: web
    script:
      - skill: release-notes
      - shell: sed -n '/^v2.0/,/^$/p' CHANGES.txt
      - write:
          path: NOTES.md
          text: |
            # tidepool v2.0

            ## Breaking
            - Heights are in metres. Pass `--feet` for the old unit. (#44)

            ## New
            - Tide tables can be exported as CSV. (#38)

            ## Fixed
            - Low tides just after midnight are no longer dropped. (#41)
      - say: The notes for v2.0 are in NOTES.md, with one breaking change.

  - id: answers-a-question
    prompt: Which licence does this project use?
    files: project
    checks:
      - skill_not_used: release-notes
      - not_called: write
      - answer_matches: (?i)\bMIT\b
    script:
      - read: README.md
      - say: It uses the MIT licence.

gate:
  pass_rate: 0.8
