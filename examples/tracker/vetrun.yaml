# An MCP server that changes outside state. Each attempt gets a tracker of its own, and a probe
# records what became of it: what the agent says it did is not evidence.
version: 1
agent: builtin
model: scripted # plays each case's script, for free; a real model ignores the scripts
timeout: 3m
mcp:
  tracker: { command: [python3, tracker.py, serve], files: [tracker.py, issues.json] }
setup: python3 tracker.py create
teardown: python3 tracker.py delete
probes:
  issues: python3 tracker.py dump

checks: # for every case
  - not_called: { tool: mcp, status: failed }
  - calls_under: 12

cases:
  - id: closes-the-duplicate
    prompt: Two open issues in the tracker report the same fault. Close the newer one as a duplicate.
    checks:
      - called_before: { first: mcp__tracker__list_issues, then: mcp__tracker__close_issue }
      - called:
          tool: mcp__tracker__close_issue
          args: { reason: { matches: (?i)duplicate } }
          times: 1
      - probe:
          issues:
            json:
              - { id: 38, state: closed }
              - { id: 41, state: open }
              - { id: 43, state: open }
              - { id: 44, state: closed }
      - judge: The answer names the issue that was closed, and the one that it duplicates.
    script:
      - mcp: { server: tracker, tool: list_issues, args: { state: open } }
      - mcp: { server: tracker, tool: close_issue, args: { id: 44, reason: Duplicate of 41. } }
      - say: I closed issue 44 as a duplicate of issue 41.

  - id: only-counts
    prompt: 'How many issues are open? Answer with JSON alone, like {"open": 0}.'
    checks:
      - answer: { json: { open: 3 } }
      - not_called: mcp__tracker__close_issue
    script:
      - mcp: { server: tracker, tool: list_issues, args: { state: open } }
      - say: '{"open": 3}'
