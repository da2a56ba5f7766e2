// Gets documents: from the server, or from the file that holds this page.

/** Why there is no document. */
export class Problem extends Error {
  /**
   * @param {string} cause
   * @param {string} step
   */
  constructor(cause, step) {
    super(cause);
    this.nextStep = step;
  }
}

/** @param {(string | number)[]} address */
function pathOf(address) {
  return address.map(encodeURIComponent).join('/');
}

const embedded = new Map(
  Array.from(document.querySelectorAll('script[data-address]'), (block) => {
    const segments = (block.getAttribute('data-address') ?? '').split('/');
    return [pathOf(segments.map(decodeURIComponent)), block];
  }),
);

export const isSingleFile = embedded.size > 0;

const MOST_KEPT = 60;

/** @type {Map<string, Promise<any>>} */
const kept = new Map();
let lastPulse = '';

/**
 * @template {keyof Documents} K
 * @param {K} kind
 * @param {...(string | number)} names
 * @returns {Promise<Documents[K]>}
 */
export function load(kind, ...names) {
  const path = pathOf([kind, ...names]);
  const answer = kept.get(path) ?? read(path);
  // A map keeps the order of setting, so its first is the one least lately used.
  kept.delete(path);
  kept.set(path, answer);
  if (kept.size > MOST_KEPT) kept.delete([...kept.keys()][0]);
  return answer;
}

/**
 * Whether asking for it is of any use.
 * @param {keyof Documents} kind
 * @param {...(string | number)} names
 */
export function isAvailable(kind, ...names) {
  return !isSingleFile || embedded.has(pathOf([kind, ...names]));
}

/**
 * Asks whether a run, or with no run the store, has changed. If so, forgets what was loaded.
 * @param {string} run
 */
export async function hasChanged(run) {
  if (isSingleFile) return false;
  const pulse = await read(pathOf(['pulse', run])).catch(() => 'silent');
  if (pulse === lastPulse) return false;
  lastPulse = pulse;
  kept.clear();
  return true;
}

/** @param {string} path */
async function read(path) {
  const answer = isSingleFile ? readEmbedded(path) : await readServed(path);
  if (answer.problem) throw new Problem(answer.problem.cause, answer.problem.next_step);
  return answer;
}

/** @param {string} path */
function readEmbedded(path) {
  const json = embedded.get(path)?.textContent;
  if (json) return JSON.parse(json);
  throw embedded.has('contents')
    ? new Problem('this file leaves that out', 'open the run file with `vetrun view`')
    : new Problem('this file is cut short', 'fetch or export it again');
}

/** @param {string} path */
async function readServed(path) {
  try {
    return await (await fetch(`data/${path}`)).json();
  } catch {
    throw new Problem('the viewer does not answer', 'start it again with `vetrun view`');
  }
}
