// What a trial did to its workspace.

import { h } from '../kit/dom.js';
import { counted } from '../kit/format.js';
import { tag } from '../kit/parts.js';
import { linkWith } from '../kit/state.js';
import { checksBy, decidedHere } from './checks.js';

/** With more files than this, each starts closed. */
const FILES_OPEN = 12;

/**
 * @param {TrialDocument} trial
 * @param {import('./checks.js').Place} [sought]
 */
export function workspaceView(trial, sought) {
  const { files, more } = trial.workspace ?? { files: [], more: 0 };
  const decided = checksBy(trial, 'file');
  const view = (/** @type {ChangedFile} */ file, /** @type {number} */ index) => {
    const isSought = index === sought?.file;
    const href = linkWith({ tab: 'raw', part: file.part, page: null, check: null });
    const isStored = trial.parts.includes(file.part ?? '');
    return h(
      isSought ? 'div.file.sought' : 'div.file',
      { id: `file-${index}`, tabindex: -1 },
      h(
        'details',
        { id: `file-${index}-details`, open: isSought || files.length <= FILES_OPEN },
        h('summary', h('code', file.path), tag(file.change), lineCounts(file)),
        file.hunks.map((lines) => h('div.hunk', lines.map(diffLine))),
        file.note &&
          h('p.quiet', `Note: ${file.note}. `, isStored && h('a', { href }, 'Show the file')),
      ),
      decidedHere(decided.get(index)),
    );
  };
  return [
    ...files.map(view),
    !files.length && !more && h('p.empty', 'Nothing in the workspace was changed.'),
    more > 0 && h('p.quiet', `Not shown: ${counted(more, 'more file')}, those in .git among them.`),
  ];
}

/** @param {ChangedFile} file */
function lineCounts({ hunks }) {
  const without = (/** @type {0 | 1} */ side) =>
    hunks.flat().filter((it) => it[side] === null).length;
  return hunks.length > 0 && h('span.took', `+${without(0)} −${without(1)}`);
}

/** @param {ChangedFile['hunks'][0][0]} line */
function diffLine([before, after, text]) {
  const [sign, tone] = before === null ? ['+', 'good'] : after === null ? ['−', 'bad'] : ['', ''];
  return h(`div.line.${tone}`, h('span', before), h('span', after), h('b', sign), h('code', text));
}
