// A trial: its checks beside its evidence.

import { h } from '../kit/dom.js';
import { counted, dollars, duration, whole } from '../kit/format.js';
import { badge, card, headline, nextStep, notice, tag } from '../kit/parts.js';
import { Problem, load } from '../kit/source.js';
import { linkTo, stated } from '../kit/state.js';
import { Trials } from '../kit/trials.js';
import { checkList, isJudged, placeOf } from './checks.js';
import { attemptsView, judgeView, rawView } from './evidence.js';
import { timeline } from './timeline.js';
import { workspaceView } from './workspace.js';

/** @import { Child } from '../kit/dom.js' */
/** @import { Place } from './checks.js' */

const NEIGHBOURS_EACH_SIDE = 12;

/**
 * @param {string} run
 * @param {string} name
 * @returns {Promise<import('../kit/parts.js').Page>}
 */
export async function trialPage(run, name) {
  const { trials, key, trial } = await loadTrial(run, name);
  const { record } = trial;

  const check = record.checks[Number(stated('check')) - 1];
  const sought = check && placeOf(trial, check);
  const { error } = record;
  return {
    title: `${record.outcome}: ${record.trial}`,
    trail: [trials.crumb(), [record.trial, trials.link(key)]],
    // Evidence never changes once it is there, and drawing it again would disturb its reader.
    follows: record.outcome === 'skipped',
    target: sought && targetOf(sought),
    body: [
      headline(badge(record.outcome), record.trial, [
        trials.run.summary.tournament &&
          h('strong', trial.steps.find((it) => it.role === 'answer')?.brief),
        trials.arm(key[0]).summary,
        ...trialFacts(trial),
      ]),
      neighbourhood(trials, key),
      error && notice('broken', `${error.cause}:`, `${error.detail}.`, nextStep(error.next_step)),
      h(
        'div.trial',
        record.checks.length > 0 && h('aside', card('Checks', '', checkList(run, trial))),
        await evidenceTabs(run, trial, sought),
      ),
    ],
  };
}

/**
 * @param {string} run
 * @param {string} name
 * @param {boolean} [prefersPassed] where the name is only of a case
 */
export async function loadTrial(run, name, prefersPassed = false) {
  const trials = new Trials(run, await load('run', run));
  const key = trials.named(name, prefersPassed);
  if (!key)
    throw new Problem(`\`${name}\` is no trial of this run`, 'choose one on the run’s page');
  return { trials, key, trial: await load('trial', run, trials.name(key)) };
}

/** @param {Place} place */
function targetOf({ step, file }) {
  if (step !== undefined) return `step-${step}`;
  return file === undefined ? 'evidence' : `file-${file}`;
}

/** @param {TrialDocument} trial */
export function trialFacts({ record: { measurements, scripted, counted: counts, reused_from } }) {
  const { seconds, cost_usd, counts: tallies = {} } = measurements ?? {};
  const tokens = Object.entries(tallies).filter(([name]) => name.startsWith('tokens_'));
  return [
    seconds !== undefined && duration(seconds),
    cost_usd !== undefined && dollars(cost_usd),
    tallies.calls !== undefined && counted(tallies.calls, 'call'),
    tokens.length > 0 &&
      counted(
        tokens.reduce((sum, [, number]) => sum + number, 0),
        'token',
      ),
    scripted && tag('scripted', 'unsure'),
    !counts && tag('past the stopping point'),
    reused_from && tag(`reused from ${reused_from}`),
  ];
}

/**
 * The trials next to it, and the way to set one beside it.
 * @param {Trials} trials
 * @param {TrialKey} key
 */
function neighbourhood(trials, key) {
  const near = trials
    .ofCell(key[0])
    .filter((it) => Math.abs(it[1] - key[1]) <= NEIGHBOURS_EACH_SIDE);
  const squares = near.map((trial) => {
    const square = trials.square(trial);
    if (trial[1] === key[1]) square.setAttribute('aria-current', 'page');
    return square;
  });
  const partner = trials.partner(key);
  const beside = partner ?? trials.siblings(key)[0];
  const label = partner ? `Set beside one that ${trials.outcome(partner)}` : 'Set beside another';
  return (
    beside &&
    h(
      'div.controls.spaced',
      h('nav.squares', { 'aria-label': 'Trials of this case on this arm' }, squares),
      h('a.button.primary.last', { href: trials.link(key, beside) }, label),
    )
  );
}

/**
 * @param {string} run
 * @param {TrialDocument} trial
 * @param {Place} [sought]
 */
async function evidenceTabs(run, trial, sought) {
  const { record, steps, workspace, judgements, attempts } = trial;
  /** @type {[key: string, label: string, isThere: unknown, count: number, view: () => Child[] | Promise<Child[]>][]} */
  const all = [
    ['timeline', 'Timeline', steps.length, 0, () => timeline(trial, sought)],
    [
      'workspace',
      'Workspace',
      workspace,
      workspace?.files.length ?? 0,
      () => workspaceView(trial, sought),
    ],
    [
      'judge',
      'Judge',
      judgements.length || record.checks.some(isJudged),
      0,
      () => judgeView(trial),
    ],
    ['raw', 'Raw', trial.parts.length, 0, () => rawView(run, trial)],
    ['attempts', 'Attempts', true, attempts.length, () => attemptsView(trial)],
  ];
  const tabs = all.filter(([, , isThere]) => isThere);
  const [chosen, , , , view] =
    tabs.find(([key]) => key === (sought?.tab ?? stated('tab'))) ?? tabs[0];
  const links = tabs.map(([tab, label, , count]) => {
    const href = linkTo({ run, trial: record.trial, tab });
    const props = { id: `tab-${tab}`, href, 'aria-current': tab === chosen && 'page' };
    return h('a', props, label, count > 0 && tag(whole(count)));
  });
  const nav = h('nav.tabs', { 'aria-label': 'Evidence' }, links);
  return h('section.card', { id: 'evidence', tabindex: -1 }, nav, ...(await view()));
}
