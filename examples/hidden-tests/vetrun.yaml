# A coding task with hidden tests. They arrive only after the agent has finished, in a copy of its
# workspace where the tests that it could see have been put back as they were.
version: 1
agent: builtin
model: scripted # plays each case's script, for free; a real model ignores the scripts
timeout: 5m
requires: [python3 --version]

cases:
  - id: wraps-past-midnight
    prompt: |
      `minutes_until` in clock.py is negative when the tide comes after midnight. Fix it, and
      run the tests with `python3 -m unittest discover -s tests`.
    files: project
    checks:
      - run:
          files: verifier
          restore: tests
          prepare: python3 -m compileall -q tests # stands for an install step
          command: | # -I keeps Python from importing modules that the agent planted
            python3 -I hidden_tests.py
            python3 -m unittest discover -s tests
      - only_changed: [clock.py, tests]
      - called: { tool: shell, args: { command: { contains: unittest } } }
    solution: cp "$VETRUN_SUITE_DIR/solution/clock.py" clock.py
    script:
      - read: clock.py
      - shell: sed 's/return \(.*\) - \(.*\)/return (\1 - \2) % (24 * 60)/' clock.py >fixed && mv fixed clock.py
      - shell: python3 -m unittest discover -s tests
      - say: The difference now wraps around at midnight, and the tests pass.
