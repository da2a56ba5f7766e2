// Prints, for each of a `code` grader's expressions, its truth or the error that it raised.

import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";

/** @type {[string[], Record<string, unknown>]} */
const [expressions, facts] = JSON.parse(readFileSync(0, "utf8"));

/**
 * @param {string} expression
 * @returns {boolean | string}
 */
function truth(expression) {
  try {
    const scope = { ...facts, True: true, False: false };
    return Boolean(runInNewContext(expression, scope, { timeout: 5000 }));
  } catch (error) {
    return String(error);
  }
}

console.log(JSON.stringify(expressions.map(truth)));
