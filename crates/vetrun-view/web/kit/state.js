// All state is in the URL's fragment, so that every view can be linked, in a single file too.

/** @typedef {Record<string, string | number | null | undefined>} State */

/** @param {string} key */
export function stated(key) {
  return new URLSearchParams(location.hash.slice(1)).get(key) ?? '';
}

/**
 * A link to this state alone. An empty value is left out.
 * @param {State} state
 */
export function linkTo(state) {
  const given = Object.entries(state).filter(([, value]) => value || value === 0);
  const query = new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
  return `#${String(query).replaceAll('%2F', '/')}`;
}

/**
 * A link to the present state with these changes. It leads to no place on the page, unless they do.
 * @param {State} changes
 */
export function linkWith(changes) {
  return linkTo({
    ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
    at: null,
    ...changes,
  });
}

/**
 * Changes the state with no new entry in the history, as typing should.
 * @param {State} changes
 */
export function amend(changes) {
  location.replace(linkWith(changes));
}
