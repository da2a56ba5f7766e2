// `vetrun compare` as a page.

import { h } from './kit/dom.js';
import {
  UNKNOWN,
  counted,
  dollars,
  duration,
  percentRange,
  points,
  signed,
  someOf,
  whole,
} from './kit/format.js';
import { badge, card, choice, headline, paged, problemNotice, table, tag } from './kit/parts.js';
import { Problem, load } from './kit/source.js';
import { amend, linkTo, stated } from './kit/state.js';
import { differencePlot, differenceRow } from './run/rates.js';

/** @typedef {{ baseline: string, candidate: string }} Compared the runs' names */

const COMPARED_A_PAGE = 25;

const LEFT_OUT_AS = {
  new: 'only the candidate has them',
  gone: 'only the baseline has them',
  checks_differ: 'their checks differ',
  no_common_check: 'no check applies to both arms',
  shared: 'both runs hold the same trials of them',
};

/**
 * @param {string} candidate
 * @param {string} named a run, or `previous`
 * @returns {Promise<import('./kit/parts.js').Page>}
 */
export async function comparePage(candidate, named) {
  const { runs } = await load('runs');
  const listing = await load('listing', candidate);
  const baseline = named === 'previous' ? await previousRun(runs, candidate, listing) : named;
  const baselineArms = await load('listing', baseline).then(
    (it) => it.arms,
    () => [],
  );
  const controls = compareControls(runs, { baseline, candidate }, [baselineArms, listing.arms]);
  const terms = ['baseline-arm', 'candidate-arm', 'tolerance'].map(stated);
  const comparing = baseline
    ? load('comparison', baseline, candidate, ...terms)
    : Promise.reject(new Problem('this suite has no earlier run', 'choose a baseline'));
  return {
    title: `Compare: ${listing.suite}`,
    trail: [
      [listing.suite, linkTo({ run: candidate })],
      ['Compare', location.hash],
    ],
    follows: true,
    body: await comparing.then(
      (comparison) => comparisonBody(comparison, { baseline, candidate }, controls),
      (error) => [headline(null, 'Compare', []), controls, problemNotice(error)],
    ),
  };
}

/**
 * The latest earlier run of the same suite, or an empty name.
 * @param {string[]} runs
 * @param {string} candidate
 * @param {Listing} like
 */
async function previousRun(runs, candidate, like) {
  for (const id of runs.slice(runs.indexOf(candidate) + 1)) {
    const run = await load('listing', id).catch(() => null);
    if (run?.verdict && run.suite === like.suite && run.scripted === like.scripted) return id;
  }
  return '';
}

/**
 * @param {string[]} runs
 * @param {Compared} compared
 * @param {string[][]} arms of the baseline, and of the candidate
 */
function compareControls(runs, { baseline, candidate }, arms) {
  /** @type {(names: string[], none?: string) => [string, string][]} */
  const options = (names, none) =>
    [...(none ? [''] : []), ...names].map((it) => [it, it || (none ?? '')]);
  const anyArm = { 'baseline-arm': null, 'candidate-arm': null };
  const chooseArm = (/** @type {string} */ side, /** @type {number} */ at) => {
    const key = `${side.toLowerCase()}-arm`;
    return choice(`${side} arm`, options(arms[at], 'By name'), stated(key), (arm) =>
      amend({ [key]: arm }),
    );
  };
  const tolerances = new Set(['', '0.01', '0.02', '0.05', '0.1', '0.2', stated('tolerance')]);
  return h(
    'div.controls.spaced',
    choice('Baseline', options(runs, baseline ? '' : 'None'), baseline, (id) =>
      amend({ ...anyArm, baseline: id }),
    ),
    choice('Candidate', options(runs), candidate, (run) =>
      amend({ ...anyArm, run, baseline: baseline || 'previous' }),
    ),
    arms.some((names) => names.length > 1) && ['Baseline', 'Candidate'].map(chooseArm),
    choice(
      'Tolerance',
      Array.from(tolerances, (share) => [share, share ? `${points(-share)} points` : 'None']),
      stated('tolerance'),
      (tolerance) => amend({ tolerance }),
    ),
  );
}

/**
 * @param {Comparison} comparison
 * @param {Compared} compared
 * @param {HTMLElement} controls
 */
function comparisonBody(comparison, compared, controls) {
  const { verdict, reason, caveats, sequential, new_arms, gone_arms } = comparison;
  const facts = [
    caveats.length > 0 && caveats.map((caveat) => tag(caveat, 'unsure')),
    sequential && 'A run could stop at its verdict, so tests are stricter and intervals wider',
    new_arms.length > 0 && `Arms left out as new: ${someOf(new_arms)}`,
    gone_arms.length > 0 && `Arms left out as gone: ${someOf(gone_arms)}`,
  ];
  const arms = comparison.arms.map((arm, at) => armComparison(comparison, arm, compared, at));
  return [headline(badge(verdict), reason, facts), controls, arms];
}

/**
 * @param {Comparison} comparison
 * @param {ArmComparison} arm
 * @param {Compared} compared
 * @param {number} index
 */
function armComparison({ tolerance, scripted }, arm, compared, index) {
  const { baseline, candidate, pass_rate: rate } = arm;
  /** @type {(before: string, now: string) => string} */
  const both = (before, now) => (before === now ? now : `${before} → ${now}`);
  const changed = arm.changed.length
    ? `Changed: ${arm.changed.join(', ')}.`
    : 'Nothing in the arm changed.';
  const plot =
    rate &&
    differencePlot(
      [
        differenceRow('These cases', rate.difference, rate.interval),
        ...(rate.similar_cases
          ? [
              {
                ...differenceRow('Cases like these', rate.difference, rate.similar_cases.interval),
                minor: true,
              },
            ]
          : []),
      ],
      tolerance ? { at: -tolerance, label: 'tolerance' } : { at: 0, label: 'no change' },
    );
  const rows = [
    rate && [
      'Pass rate',
      percentRange(rate.baseline),
      percentRange(rate.candidate),
      rate.interval.map(points).join(' to '),
    ],
    meansRow(scripted ? 'Made-up cost' : 'Cost a trial', arm.cost_usd, dollars),
    meansRow('Time a trial', arm.seconds, duration),
  ];
  const leftOut = Object.entries(LEFT_OUT_AS).map(([key, why]) => {
    const names = arm.left_out[/** @type {keyof typeof LEFT_OUT_AS} */ (key)];
    return names.length > 0 && h('p.quiet', `Left out, as ${why}: ${someOf(names)}.`);
  });
  return card(
    both(baseline.arm, candidate.arm) + (arm.gated ? '' : ' (baseline, not gated)'),
    `${both(baseline.summary, candidate.summary)}. ${changed}`,
    h(
      'div.columns',
      table(
        ['', '#Baseline', '#Candidate', '#Change, 95%'],
        rows.filter((it) => it !== undefined),
      ),
      plot,
    ),
    arm.cases.length > 0 && comparedCases(arm, compared, `arm${index}`),
    leftOut,
    arm.shared_trials > 0 &&
      h('p.quiet', `The runs share ${counted(arm.shared_trials, 'trial')}; none counts twice.`),
  );
}

/**
 * @param {string} name
 * @param {Means | undefined} means
 * @param {(amount: number) => string} unit
 */
function meansRow(name, means, unit) {
  const interval = means?.interval?.map((end) => signed(end, unit)).join(' to ') ?? UNKNOWN;
  return means && [name, unit(means.baseline), unit(means.candidate), interval];
}

/**
 * @param {ArmComparison} arm
 * @param {Compared} compared
 * @param {string} key
 */
function comparedCases(arm, { baseline, candidate }, key) {
  const drop = (/** @type {CaseComparison} */ it) => it.difference ?? -Number.MIN_VALUE;
  const byConcern = [...arm.cases].sort((a, b) => +!a.change - +!b.change || drop(a) - drop(b));
  const { shown, pager } = paged(byConcern, COMPARED_A_PAGE, key);
  /** @type {(run: string, id: string, tally: Tally) => HTMLElement} */
  const passes = (run, id, { passed, failed, planned }) => {
    const missing = planned - passed - failed;
    const text = `${missing ? `(${whole(missing)} missing) ` : ''}${whole(passed)}/${whole(planned)}`;
    return h('a', { href: linkTo({ run, case: id, at: 'grid' }) }, text);
  };
  const rows = shown.map((it) => {
    // A case on an arm names a trial that did not pass, and beside it one that did.
    const [trial, beside] = [arm.candidate, arm.baseline].map((side) => `${it.case}/${side.arm}`);
    return [
      [
        it.case,
        it.change && tag(it.change, it.change === 'worse' ? 'bad' : 'good'),
        it.changed.length > 0 && tag(`${it.changed.join(', ')} changed`),
      ],
      passes(baseline, it.case, it.baseline),
      passes(candidate, it.case, it.candidate),
      points(it.difference),
      (it.difference ?? 0) < 0 &&
        h('a', { href: linkTo({ run: candidate, trial, baseline, beside }) }, 'What differed?'),
    ];
  });
  return [table(['Case', '#Baseline', '#Candidate', '#Points', '#'], rows), pager];
}
