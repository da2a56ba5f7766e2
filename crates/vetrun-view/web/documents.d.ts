// The documents that src/document writes, as far as the page reads them.

type Outcome = 'passed' | 'failed' | 'unknown' | 'errored' | 'skipped';
type Verdict = 'pass' | 'fail' | 'inconclusive';
type Interval = [low: number, high: number];
type Tally = Record<Outcome | 'planned', number>;
type TrialKey = [cell: number, repetition: number];
type Fault = { cause: string; detail: string; next_step: string };
type Share = { rate?: number; interval: Interval };
type Excerpt = { text: string; more?: number };
type Field = Excerpt & { name: string };

interface Documents {
  contents: { run: string; left_out: string[] };
  runs: { store: string; runs: string[] };
  pulse: string;
  listing: Listing;
  run: Run;
  trial: TrialDocument;
  part: { text: string; pages: number; bytes: number };
  comparison: Comparison;
}

interface Figures {
  trials: Tally;
  counted?: Tally;
  pass_rate?: number;
  interval: Interval;
  cost_usd?: number;
  unpriced_attempts: number;
  mean_seconds?: number;
}

interface Listing extends Figures {
  created: string;
  suite: string;
  kind: string;
  arms: string[];
  verdict: Verdict | null;
  scripted: boolean;
  running: boolean;
  unfinished: boolean;
}

interface Arm extends Figures {
  arm: string;
  summary: string;
  baseline: boolean;
  list_price: boolean;
  clustered?: Share;
  repeats: { k: number; pass_at_k: Share; pass_all_k: Share }[];
}

interface Summary extends Figures {
  run: string;
  verdict: Verdict | null;
  reason: string;
  scripted: boolean;
  attempts: number;
  kind: string;
  suite: string;
  created: string;
  cost_is_estimate?: boolean;
  reused?: { trials: number };
  errors: Record<string, number>;
  stopped_by?: Fault;
  benchmark?: Timings;
  tournament?: Tournament;
  arms: Arm[];
  lifts?: { arm: string; over: string; pairs: number; lift?: number; interval: Interval }[];
  triggers?: { skill: string; arm: string; precision?: Share; recall?: Share }[];
}

interface Run {
  summary: Summary;
  running: boolean;
  unfinished: boolean;
  caveats: string[];
  gate: string;
  gated_rate: number | null;
  gated_lift: number | null;
  warnings: [trial: string, text: string][];
  warning_count: number;
  trial_costs: (number | null)[];
  cases: string[];
  cells: [caseIndex: number, arm: number, letters: string, counted: number][];
  troubles: { groups: Trouble[]; more: number };
  paths: Path[];
}

interface Trouble {
  outcome: Outcome;
  title: string;
  trials: TrialKey[];
  example: { baseline: boolean; trial: TrialKey; seen: string };
}

interface Path {
  arm: number;
  over: number | null;
  pass: number;
  fail: number;
  points: [trials: number, towardPass: number | null, towardFail: number | null][];
}

interface Check {
  check: string;
  answer: 'pass' | 'fail' | 'unknown';
  expected: string;
  seen: string;
  bearing?: 'own_arm' | 'not_rehearsed';
  call?: string;
  site?: 'answer' | 'workspace' | { file?: string; probe?: string; passage?: string };
  score?: number;
}

interface Measurements {
  seconds: number;
  cost_usd?: number;
  counts?: Record<string, number>;
}

interface Step {
  role: 'prompt' | 'reasoning' | 'message' | 'answer' | 'call' | 'retry' | 'probe' | 'record';
  depth: number;
  title: string;
  brief: string;
  note?: string;
  section?: string;
  inputs: Field[];
  outputs: Field[];
  mishap?: string;
  call?: string;
  started_ms?: number;
  ended_ms?: number;
  action: string;
  effect: string;
}

interface ChangedFile {
  path: string;
  change: 'added' | 'changed' | 'removed';
  note?: string;
  hunks: [before: number | null, after: number | null, text: string][][];
  part?: string;
}

interface Attempt {
  started: string;
  reused_from: string | null;
  record: {
    ending: 'finished' | 'interrupted' | { over_limit?: Check; errored?: Fault };
    measurements: Measurements;
    warnings?: string[];
  } | null;
}

interface TrialDocument {
  record: {
    trial: string;
    case: string;
    arm: string;
    repetition: number;
    scripted: boolean;
    outcome: Outcome;
    counted: boolean;
    reused_from?: string;
    measurements?: Measurements;
    checks: Check[];
    error?: Fault;
  };
  steps: Step[];
  blind_spots: string[];
  workspace: { files: ChangedFile[]; more: number } | null;
  judgements: Field[];
  attempts: Attempt[];
  parts: string[];
}

interface Comparison {
  verdict: Verdict;
  reason: string;
  caveats: string[];
  scripted: boolean;
  sequential: boolean;
  tolerance?: number;
  arms: ArmComparison[];
  new_arms: string[];
  gone_arms: string[];
}

type Means = { baseline: number; candidate: number; interval?: Interval };

interface ArmComparison {
  baseline: { arm: string; summary: string };
  candidate: { arm: string; summary: string };
  gated: boolean;
  verdict: Verdict;
  changed: string[];
  pass_rate?: {
    baseline: Interval;
    candidate: Interval;
    difference?: number;
    interval: Interval;
    similar_cases?: { interval: Interval };
  };
  cost_usd?: Means;
  seconds?: Means;
  cases: CaseComparison[];
  left_out: Record<'new' | 'gone' | 'checks_differ' | 'no_common_check' | 'shared', string[]>;
  shared_trials: number;
}

interface CaseComparison {
  case: string;
  baseline: Tally;
  candidate: Tally;
  difference?: number;
  change?: 'worse' | 'better';
  changed: string[];
}

type Median = { value: number; interval?: Interval };
type Timings = { cases: CaseTimings[] };

interface CaseTimings {
  case: string;
  timing_scope: string;
  run_order: string;
  reference?: string;
  implementations: {
    arm: string;
    planned: number;
    seconds: number[];
    median_seconds?: Median;
    speed?: Median;
  }[];
}

type Results = { bot: string; wins: number; draws: number; losses: number; interval?: Interval };

interface Tournament {
  anchor: string;
  games: Record<'total' | 'rated' | 'forfeit' | 'halted' | 'truncated', number>;
  unrated?: string;
  ratings: (Results & { elo?: number; forfeits: Record<string, number>; halts: number })[];
  matchups: (Results & { opponent: string; score?: number; p_value?: number })[];
}
