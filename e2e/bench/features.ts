// Each feature, as it is asked for through each interface.
import type { Page } from '@playwright/test';
import { jobId, jobUrl } from '../../lib/api/paths';
import { jobName, STUCK_EVERY } from './cluster';
import { BLANKS } from './specimens';

export interface Scene {
  /** Of the job with that number. */
  namespaceOf(index: number): string;
  /** The pods of the job called `giant`, and the lines of its master's log. */
  giantPods: number;
  logLines: number;
  jobs: number;
  records: number;
  history: string;
  dump: string;
}

export interface Feature {
  name: string;
  /** The size of the input, and what that counts. */
  size: [number, string];
  /** What a right answer has, through any interface. A reply that only repeats the question must not match. */
  answer: RegExp;
  page?: {
    /** The query string that the page is opened with first. Without it, the opening itself is timed. */
    from?: string;
    /** A query string to go to, or what the person does. */
    then?: string | ((page: Page) => Promise<unknown>);
    /** The element that shows the answer. */
    within: string;
    answer?: RegExp;
  };
  api?: string;
  command?: string[];
  mcp?: [tool: string, input: Record<string, unknown>];
  /** kubectl's arguments, or a Node program that only reads the same data, with its argument. */
  peer: { kubectl: string[] } | { script: string; on: string };
}

export const LAST_LOG_LINE = 'the-last-line';
export const GIANT_MASTER = 'giant-master-0';
export const READ_FIRST_LINES = `for (const name of fs.readdirSync(process.argv[1])) if (name.endsWith('.json')) {
  const text = fs.readFileSync(process.argv[1] + '/' + name, 'utf8');
  JSON.parse(text.slice(0, text.indexOf('\\n') - 1) + '}');
}`;

const resource = 'pytorchjobs.kubeflow.org';
const TABLE = '[role=table][aria-label=Jobs]';
const SOUGHT = jobName(42);

async function search(page: Page, text: string): Promise<void> {
  await page.keyboard.press('/');
  await page.keyboard.insertText(text);
}

export function featuresOf({ namespaceOf, giantPods, logLines, jobs, records, history, dump }: Scene): Feature[] {
  const giant = { namespace: BLANKS.namespace, resource, name: 'giant' };
  const stuck = { namespace: namespaceOf(STUCK_EVERY - 1), resource, name: jobName(STUCK_EVERY - 1) };
  const named = ({ namespace, name }: typeof giant): string[] => [`pytorchjob/${name}`, '-n', namespace];
  const everything = { kubectl: ['get', 'pytorchjobs,pods', '-A'] };
  const firstLines = { script: READ_FIRST_LINES, on: history };
  const query = `kind=PyTorchJob pod=${SOUGHT}-worker-3`;
  const tail = String(logLines);
  return [
    {
      name: 'The list',
      size: [jobs, 'jobs'],
      answer: /stuck-\d{5}/,
      page: { within: TABLE },
      api: 'api/jobs',
      command: ['check', '-A', '--logs=off'],
      mcp: ['find_jobs', {}],
      peer: everything,
    },
    {
      name: 'Search',
      size: [jobs, 'jobs'],
      answer: new RegExp(`^(?![^]*stuck-\\d)[^]*${SOUGHT}(?!-worker)`),
      page: { from: '', then: (page) => search(page, query), within: TABLE },
      api: `api/jobs?${new URLSearchParams({ q: query })}`,
      command: ['check', '-A', '--search', query],
      mcp: ['find_jobs', { query }],
      peer: everything,
    },
    {
      name: 'One job',
      size: [giantPods, 'pods'],
      answer: /giant[^]*Worker/,
      page: { from: '', then: `job=${jobId(giant)}`, within: '[role=tabpanel]', answer: /Worker/ },
      api: jobUrl(giant),
      command: ['check', ...named(giant)],
      mcp: ['explain_job', { job: jobId(giant) }],
      peer: { kubectl: ['get', 'pytorchjobs,pods,events', '-n', giant.namespace] },
    },
    {
      name: 'A log',
      size: [logLines, 'lines'],
      answer: new RegExp(LAST_LOG_LINE),
      page: {
        from: '',
        then: `job=${jobId(giant)}&tab=logs&pod=${GIANT_MASTER}&logTail=${tail}`,
        within: '[role=tabpanel]',
      },
      api: jobUrl(giant, 'logs', { pod: GIANT_MASTER, tail }),
      mcp: ['read_log', { job: jobId(giant), pod: GIANT_MASTER }],
      peer: { kubectl: ['logs', GIANT_MASTER, '-n', giant.namespace, '--tail', tail] },
    },
    {
      name: 'A plan',
      size: [jobs, 'jobs'],
      answer: /The Master succeeded/,
      page: {
        from: `q=${stuck.name}`,
        then: (page) =>
          page
            .locator(TABLE)
            .getByRole('button', { name: /^Complete/ })
            .click(),
        within: '[role=dialog]',
      },
      api: jobUrl(stuck, 'actions/complete'),
      command: ['complete', ...named(stuck), '--dry-run'],
      mcp: ['plan_action', { job: jobId(stuck), action: 'complete' }],
      peer: { kubectl: ['get', 'pytorchjobs,pods', '-n', stuck.namespace] },
    },
    {
      name: 'Capacity',
      size: [jobs, 'nodes'],
      answer: /free/,
      page: { from: '', then: 'view=capacity', within: '[data-testid=free]', answer: /\d/ },
      api: 'api/capacity',
      mcp: ['get_capacity', {}],
      peer: { kubectl: ['get', 'nodes,pods', '-A'] },
    },
    {
      name: 'A search of the history',
      size: [records, 'records'],
      answer: /(?<!=)team-7\b|uid run-7\b/,
      page: { from: '', then: 'view=deleted&q=namespace%3Dteam-7', within: '[aria-label="Recently deleted"]' },
      api: 'api/history?q=namespace%3Dteam-7',
      mcp: ['find_jobs', { query: 'namespace=team-7', deleted: true }],
      peer: firstLines,
    },
    {
      name: 'The report',
      size: [records, 'records'],
      answer: /team-\d/,
      page: { from: '', then: 'view=report&by=team', within: '[aria-label=Report]' },
      api: 'api/report?by=team',
      command: ['report', '--history', history, '--by', 'team'],
      mcp: ['get_report', { by: 'team' }],
      peer: firstLines,
    },
    {
      name: 'A dump',
      size: [jobs, 'jobs'],
      answer: /stuck-\d{5}/,
      command: ['check', '--file', dump],
      peer: { script: `JSON.parse(fs.readFileSync(process.argv[1], 'utf8'))`, on: dump },
    },
  ];
}
