// Which folders may import which. docs/development.md gives the reasons.

/** The folders of lib. Each may import only from those before it. */
const ORDER = [
  'util',
  'api',
  'model',
  'judge',
  'sources',
  'access',
  'fleet',
  'history',
  'actions',
  'notify',
  'sandbox',
  'server',
  'cli',
];

const PURE = ['lib/{api,model,judge}/**'];
const PAGE = ['components/**', 'lib/browser/**'];
const TESTS = ['**/*.test.{ts,tsx}', '**/*.fixture.ts'];

/** Keeps `target` out of every folder of lib but those allowed. An entry such as `judge/cases` allows that part of a folder. */
function zonesFor(target, allowed) {
  return [...ORDER, 'browser']
    .filter((folder) => !allowed.includes(folder))
    .map((folder) => ({
      target,
      from: `lib/${folder}`,
      except: allowed.filter((entry) => entry.startsWith(`${folder}/`)).map((entry) => `.${entry.slice(folder.length)}`),
      message: 'See the layers in docs/development.md.',
    }));
}

const FOR_THE_PAGE = ['api', 'util', 'browser', 'judge/triage'];

const zones = [
  ...ORDER.flatMap((folder, index) => zonesFor(`lib/${folder}`, ORDER.slice(0, index + 1))),
  // Reading knows no rule, and the stand-ins share no code with the rules that they are used to test.
  ...zonesFor('lib/sources', ['api', 'util', 'model', 'sources']),
  ...zonesFor('lib/sandbox', ['api', 'util', 'sandbox', 'judge/cases']),
  ...zonesFor('lib/judge/triage', ['api', 'util', 'judge/triage']),
  ...zonesFor('lib/browser', FOR_THE_PAGE),
  ...zonesFor('components', FOR_THE_PAGE),
  { target: 'lib', from: ['app', 'components', 'e2e', 'scripts'] },
  { target: 'components', from: ['app', 'e2e', 'scripts'] },
];

const noClock = 'Pure code takes the time as an argument.';

const layers = [
  {
    files: ['{app,components,lib}/**/*.{ts,tsx}'],
    ignores: TESTS,
    rules: {
      'import/no-restricted-paths': ['error', { basePath: import.meta.dirname, zones }],
    },
  },
  {
    files: ['{app,lib}/**/*.ts'],
    ignores: [...TESTS, 'lib/fleet/verdicts.ts', 'lib/fleet/board/board.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: '/(judge|verdicts)$', importNames: ['judge', 'judgeIn'], message: 'Ask a Fleet for a verdict.' }] },
      ],
    },
  },
  {
    files: PAGE,
    ignores: TESTS,
    rules: { 'import/no-nodejs-modules': 'error' },
  },
  {
    files: PURE,
    ignores: TESTS,
    rules: {
      'import/no-nodejs-modules': 'error',
      'no-restricted-imports': ['error', 'react', 'react-dom'],
      'no-restricted-globals': ['error', 'fetch', 'process', 'performance', 'setTimeout', 'setInterval'],
      'no-restricted-properties': ['error', { object: 'Date', property: 'now', message: noClock }],
      'no-restricted-syntax': ['error', { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: noClock }],
    },
  },
];

export default layers;
