// A trial's checks, each linked to what decided it.

import { h } from '../kit/dom.js';
import { mark, tag } from '../kit/parts.js';
import { linkTo } from '../kit/state.js';

/**
 * @typedef {object} Place
 * @property {'timeline' | 'workspace' | 'judge'} tab
 * @property {string} noun what it is, for a link
 * @property {number} [step]
 * @property {number} [file]
 * @property {string} [passage]
 */

/** @param {Check} check */
export function isJudged(check) {
  return check.check.startsWith('judge:');
}

/** @param {Check} check */
export function isTrouble(check) {
  return check.answer !== 'pass' && check.bearing !== 'not_rehearsed';
}

/**
 * Where the call or the text is that decided a check.
 * @param {TrialDocument} trial
 * @param {Check} check
 * @returns {Place | undefined}
 */
export function placeOf({ steps, workspace }, check) {
  /** @type {(noun: string, fits: (step: Step) => unknown) => Place | undefined} */
  const stepThat = (noun, fits) => {
    const step = steps.findIndex(fits);
    return step < 0 ? undefined : { tab: 'timeline', noun, step };
  };
  /** @type {(fits: (file: ChangedFile) => unknown) => Place | undefined} */
  const fileThat = (fits) => {
    const file = workspace?.files.findIndex(fits) ?? -1;
    return file < 0 ? undefined : { tab: 'workspace', noun: 'file', file };
  };
  /** @type {Place} */
  const changes = { tab: 'workspace', noun: 'changes' };
  const { call, site } = check;
  if (call !== undefined) return stepThat('call', (step) => step.call === call);
  if (site === 'answer') return stepThat('answer', (step) => step.role === 'answer');
  if (site === 'workspace') return changes;
  if (site?.file) return fileThat((it) => it.path === site.file?.replace(/^\.\//, '')) ?? changes;
  if (site?.probe) return stepThat('probe', (it) => it.role === 'probe' && it.brief === site.probe);
  if (site?.passage) {
    // As the judge's passages are looked up when it is graded.
    const letters = (/** @type {string} */ text) => text.replace(/[\s\\]/g, '');
    const { passage } = site;
    const holds = (/** @type {string[]} */ lines) =>
      letters(lines.join('')).includes(letters(passage));
    const texts = (/** @type {Step} */ it) => [
      it.title,
      ...[...it.inputs, ...it.outputs].map((field) => field.text),
    ];
    const found =
      stepThat(
        'cited passage',
        (it) => it.role !== 'prompt' && it.role !== 'reasoning' && holds(texts(it)),
      ) ?? fileThat((it) => holds(it.hunks.flat().map((line) => line[2])));
    if (found) return { ...found, passage };
  }
  if (isJudged(check)) return { tab: 'judge', noun: 'reasoning' };
  // A conformance case's assertions are about its invocation, and record no place.
  const invoked = steps.filter(({ title }) => title === 'Invocation' || title === 'Request');
  if (!invoked.length) return undefined;
  if (check.check.startsWith('file-')) return changes;
  return invoked.length > 1
    ? { tab: 'timeline', noun: 'output' }
    : stepThat('output', (step) => step === invoked[0]);
}

/**
 * The checks that were decided at each step or each file.
 * @param {TrialDocument} trial
 * @param {'step' | 'file'} kind
 */
export function checksBy(trial, kind) {
  /** @type {Map<number | undefined, Check[]>} */
  const decided = new Map();
  for (const check of trial.record.checks) {
    const at = placeOf(trial, check)?.[kind];
    decided.set(at, [...(decided.get(at) ?? []), check]);
  }
  return decided;
}

/** @param {Check[] | undefined} checks those that were decided here */
export function decidedHere(checks) {
  const entry = (/** @type {Check} */ it) => h('li', mark(it.answer), h('code', it.check));
  return checks && h('ul.decided', { 'aria-label': 'Checks decided here' }, checks.map(entry));
}

/**
 * @param {string} run
 * @param {TrialDocument} trial
 * @param {number} index
 */
export function placeLink(run, trial, index) {
  const place = placeOf(trial, trial.record.checks[index]);
  const href = linkTo({ run, trial: trial.record.trial, check: index + 1 });
  return place && h('a.place', { href }, `Show the ${place.noun} →`);
}

/**
 * Those that kept the trial from passing come first, and are open.
 * @param {string} run
 * @param {TrialDocument} trial
 */
export function checkList(run, trial) {
  const entries = [...trial.record.checks.entries()];
  entries.sort(([, one], [, other]) => +isTrouble(other) - +isTrouble(one));
  const item = (/** @type {[number, Check]} */ [index, check]) => {
    const [wanted, got] = isJudged(check) ? ['Claim', 'Reasoning'] : ['Expected', 'Seen'];
    return h(
      'li',
      h(
        'details',
        { id: `check-${index}`, open: isTrouble(check) },
        h(
          'summary',
          mark(check.answer),
          h(
            'span',
            h('code', check.check),
            check.score !== undefined && tag(`score ${+check.score.toFixed(2)}`),
            check.bearing && tag(check.bearing === 'own_arm' ? 'this arm only' : 'not rehearsed'),
          ),
        ),
        h('dl', h('dt', wanted), h('dd', check.expected), h('dt', got), h('dd', check.seen)),
      ),
      placeLink(run, trial, index),
    );
  };
  return h('ul.checks', entries.map(item));
}
