import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

const MAX_LINES = 12;
const MAX_COLUMNS = 200;

/**
 * @typedef {{ name: string; message: string }} Failure
 * @typedef {{ fullName: string; status: string; failureMessages?: string[] }} VitestTest
 * @typedef {{ name: string; message?: string; assertionResults: VitestTest[] }} VitestFile
 * @typedef {{ title: string; file: string; tests: { results: { error?: { message?: string } }[] }[] }} PlaywrightSpec
 * @typedef {{ specs?: PlaywrightSpec[]; suites?: PlaywrightSuite[] }} PlaywrightSuite
 */

/**
 * @param {VitestFile} file
 * @returns {Failure[]}
 */
function inVitestFile({ name, message, assertionResults }) {
  const tests = assertionResults
    .filter(({ status }) => status === 'failed')
    .map(({ fullName, failureMessages = [] }) => ({
      name: `${basename(name)} › ${fullName}`,
      message: failureMessages.join('\n'),
    }));
  return message ? [{ name: basename(name), message }, ...tests] : tests;
}

/**
 * @param {PlaywrightSuite} suite
 * @returns {Failure[]}
 */
function inPlaywrightSuite({ specs = [], suites = [] }) {
  const own = specs.flatMap(({ title, file, tests }) =>
    tests
      .flatMap(({ results }) => results)
      .flatMap(({ error }) => (error ? { name: `${file} › ${title}`, message: error.message ?? '' } : [])),
  );
  return [...own, ...suites.flatMap(inPlaywrightSuite)];
}

/**
 * Each failed test with the start of its error. CI often keeps only the end of the output, so the run closes with these.
 * @param {string} report Vitest's or Playwright's JSON report.
 * @returns {string[]}
 */
export function describeFailures(report) {
  /** @type {{ testResults?: VitestFile[] } & PlaywrightSuite} */
  const { testResults = [], suites } = JSON.parse(report);
  return [...testResults.flatMap(inVitestFile), ...inPlaywrightSuite({ suites })].map(({ name, message }) => {
    const lines = stripVTControlCharacters(message).split('\n').slice(0, MAX_LINES);
    return [`FAILED ${name}`, ...lines.map((line) => `  ${line.slice(0, MAX_COLUMNS)}`)].join('\n');
  });
}
