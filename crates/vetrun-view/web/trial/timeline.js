// A trial's steps in their order, with their timings.

import { h } from '../kit/dom.js';
import { duration } from '../kit/format.js';
import { excerpt, notice, paged, tag } from '../kit/parts.js';
import { along } from '../plot/scale.js';
import { differingSpan } from './align.js';
import { checksBy, decidedHere, isTrouble } from './checks.js';

export const STEPS_A_PAGE = 300;

/** @param {Step} step */
export function isSpeech({ role }) {
  return role === 'prompt' || role === 'message' || role === 'answer';
}

/**
 * @param {TrialDocument} trial
 * @param {import('./checks.js').Place} [sought]
 */
export function timeline(trial, sought) {
  const { steps } = trial;
  const decided = checksBy(trial, 'step');
  const last = steps.reduce((most, it) => Math.max(most, it.ended_ms ?? it.started_ms ?? 0), 1);
  const { shown, start, pager } = paged(steps, STEPS_A_PAGE, 'steps', sought?.step);
  const item = (/** @type {Step} */ step, /** @type {number} */ at) => {
    const [index, checks] = [start + at, decided.get(start + at)];
    const isSought = index === sought?.step;
    const open = isSought || isSpeech(step) || step.role === 'record' || checks?.some(isTrouble);
    return h(
      isSought ? 'li.sought' : 'li',
      step.section && h('h3.section', step.section),
      h('span.when', step.started_ms !== undefined && duration(step.started_ms / 1000)),
      stepView(step, `step-${index}`, {
        open,
        checks,
        last,
        passage: isSought ? sought?.passage : undefined,
      }),
    );
  };
  return [
    ...trial.blind_spots.map((why) => notice('unsure', 'Steps may be missing:', `${why}.`)),
    steps.length ? h('ol.timeline', shown.map(item)) : h('p.empty', 'No step is on record.'),
    pager,
  ];
}

/**
 * One step, which opens to show what went in and what came out.
 * @param {Step} step
 * @param {string} id
 * @param {object} how
 * @param {boolean} [how.open]
 * @param {Check[]} [how.checks] those that it decided
 * @param {number} [how.last] when the attempt's last step ended, to draw this one against
 * @param {string} [how.passage] some text to highlight
 * @param {Step} [how.other] a step, its differences from which are highlighted
 */
export function stepView(step, id, { open, checks, last, passage, other }) {
  const isWords = isSpeech(step) || step.role === 'reasoning';
  const unlike = (/** @type {Field} */ { name, text }) => {
    const rival = other && [...other.inputs, ...other.outputs].find((it) => it.name === name);
    return rival && differingSpan(text, rival.text);
  };
  const field = (/** @type {Field} */ it) =>
    h(
      'div.field',
      !isWords && h('span.name', it.name),
      h('div', excerpt(it, passage ?? unlike(it))),
    );
  return h(
    `div.step.${step.role}${step.depth ? '.nested' : ''}`,
    { id, tabindex: -1, style: { '--depth': String(Math.min(step.depth, 4)) } },
    h(
      isWords ? 'details.words' : 'details',
      { id: `${id}-details`, open },
      h(
        'summary',
        h('strong', step.title),
        h('span.brief', step.brief),
        step.mishap && tag(step.mishap, 'bad'),
        step.note && h('span.took.note', step.note),
        stepTiming(step, last),
      ),
      step.inputs.map(field),
      step.outputs.length > 0 && h('div.outputs', step.outputs.map(field)),
      !step.inputs.length && !step.outputs.length && h('p.quiet.field', 'It gave no output.'),
    ),
    decidedHere(checks),
  );
}

/**
 * How long it took, and where that lies in the attempt.
 * @param {Step} step
 * @param {number} [last]
 */
function stepTiming({ started_ms: start, ended_ms: end }, last) {
  if (start === undefined || end === undefined) return null;
  const took = Math.max(end - start, 0);
  const bar = last && h('i', { style: { left: along(start / last), width: along(took / last) } });
  return [bar ? h('span.lane', bar) : null, h('span.took', duration(took / 1000))];
}
