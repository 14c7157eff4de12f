/** @typedef {{ passed: number; failed: number; skipped: number }} Tally */

/**
 * The counts of one stage. One that exits with an error counts as a failure even if no test failed, as when
 * a file does not load; so does a test runner that ran nothing.
 * @param {number} exitCode
 * @param {string} [report] Vitest's or Playwright's JSON report. A stage that runs no tests has none.
 * @returns {Tally}
 */
export function tally(exitCode, report) {
  if (report === undefined) return { passed: 0, failed: exitCode === 0 ? 0 : 1, skipped: 0 };
  /** @type {{ numPassedTests?: number; numFailedTests?: number; numTotalTests?: number; stats?: Record<string, number> }} */
  const { numPassedTests = 0, numFailedTests = 0, numTotalTests = 0, stats = {} } = JSON.parse(report);
  const { expected = 0, unexpected = 0, flaky = 0, skipped = 0 } = stats;
  const passed = numPassedTests + expected;
  const failed = numFailedTests + unexpected + flaky;
  return {
    passed,
    failed: Math.max(failed, exitCode !== 0 || passed === 0 ? 1 : 0),
    skipped: skipped + numTotalTests - numPassedTests - numFailedTests,
  };
}

/**
 * @param {Tally[]} tallies
 * @returns {string}
 */
export function summary(tallies) {
  /** @param {keyof Tally} key */
  const sum = (key) => tallies.reduce((total, each) => total + each[key], 0);
  return `${sum('passed')} passed, ${sum('failed')} failed${sum('skipped') > 0 ? `, ${sum('skipped')} skipped` : ''}`;
}
