// Incidents as text. Names and quotes come from whoever can create a job, so they must mention nobody and link to nothing.
import { formatCount, formatExact, plural } from '@/lib/util/format';
import type { News } from './incident';

const JOBS_LISTED = 15;
const NO_WIDTH = '\u200b';

interface Style {
  words(text: string): string;
  name(text: string): string;
  bold(text: string): string;
  link(url: string, text: string): string;
}

/** Slack and its kin make a mention of a bare `@here`, and a link of a bare address. */
function defused(text: string): string {
  return text
    .replace(/[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]+/gu, ' ')
    .replace(/(?<![\p{L}\p{N}])@|@(?=here|channel|everyone)/giu, `@${NO_WIDTH}`)
    .replaceAll('://', `:${NO_WIDTH}//`);
}

const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** Slack has no escape for its marks of format. Its look-alikes do nothing. */
const LOOK_ALIKES: Record<string, string> = { '*': '∗', _: '＿', '~': '∼', '`': "'", '<': '‹', '>': '›' };
const lookAlike = (mark: string): string => LOOK_ALIKES[mark] ?? mark;

export const SLACK: Style = {
  // An underscore within a word is no mark.
  words: (text) => escaped(defused(text).replace(/[*~`]|(?<![\p{L}\p{N}_])_/gu, lookAlike)),
  name: (text) => `\`${escaped(defused(text).replaceAll('`', lookAlike))}\``,
  bold: (text) => `*${text}*`,
  link: (url, text) => `<${escaped(url).replaceAll('|', '%7C')}|${text}>`,
};

/** For a template that is not ours, and may put it into Slack or HTML as it is. */
const plain = (text: string): string => defused(text).replace(/[<>]/g, lookAlike);
export const PLAIN: Style = { words: plain, name: plain, bold: (text) => text, link: (url, text) => `${text}: ${url}` };

const jobOf = ({ namespace, job }: News, style: Style): string => style.name(`${namespace}/${job}`);

const titleOf = ({ title, ending }: News): string => (ending ? `Ended: ${title}` : title);

export function headlineOf(news: News, style: Style): string {
  return `${style.bold(titleOf(news))}: ${news.kind} ${jobOf(news, style)} in ${style.name(news.cluster)}`;
}

function factsOf({ owner, team, rank, pod, node, gpusWasted, ending }: News, style: Style): string[] {
  const named = (what: string, name: string | undefined): string[] => (name === undefined ? [] : [`${what} ${style.name(name)}`]);
  const whose = [...named('owner', owner), ...named('team', team)];
  if (ending) return whose;
  return [
    ...whose,
    ...(rank === undefined ? [] : [`rank ${rank}`]),
    ...named('pod', pod),
    ...named('node', node),
    ...(gpusWasted > 0 ? [`${plural(gpusWasted, 'GPU')} wasted`] : []),
  ];
}

export function bodyOf(news: News, style: Style): string {
  const { description, nextStep, link, ending, since } = news;
  const times = ending ? `from ${formatExact(since)} to ${formatExact(ending.at)}` : `since ${formatExact(since)}`;
  const facts = [...factsOf(news, style), times].join(' · ');
  return [
    style.words(ending?.description ?? description ?? ''),
    facts.charAt(0).toUpperCase() + facts.slice(1),
    !ending && `Next step: ${style.words(nextStep)}`,
    link && style.link(link, 'Open the job'),
  ]
    .filter(Boolean)
    .join('\n');
}

export const slackTextOf = (news: News): string => `${headlineOf(news, SLACK)}\n${bodyOf(news, SLACK)}`;

/** What several jobs have in common, if anything. */
export type Common = Pick<News, 'node' | 'operator'>;

function lineOf(news: News, common: Common): string {
  const { finding, diagnosis, ending, link } = news;
  const what = ending ? SLACK.words(ending.description) : (diagnosis ?? (finding ? undefined : 'unknown'));
  const facts = factsOf({ ...news, pod: undefined, node: common.node ? undefined : news.node }, SLACK);
  const parts = [`${jobOf(news, SLACK)}: ${news.title}${what ? ` (${what})` : ''}`, ...facts, link && SLACK.link(link, 'open')];
  return `• ${parts.filter(Boolean).join(' · ')}`;
}

function adviceOn({ node, operator }: Common): string {
  if (node) return 'Next step: Check the node, and cordon it if it is at fault. Then open each job for its own next step.';
  return operator ? 'Next step: Check that the operator runs, and read its log.' : '';
}

/** They have all begun, or all ended. */
export function slackTextOfMany(all: readonly [News, ...News[]], common: Common): string {
  const [{ cluster, ending }] = all;
  const jobs = new Set(all.map(({ uid, id }) => uid ?? id)).size;
  const wasted = ending ? 0 : all.reduce((sum, { gpusWasted }) => sum + gpusWasted, 0);
  const shared = common.node ? ` on node ${SLACK.name(common.node)}` : common.operator && ` of ${SLACK.name(common.operator)}`;
  const headline = SLACK.bold(`${ending ? 'Ended: faults' : 'Faults'} in ${plural(jobs, 'job')}`);
  const worst = all.toSorted((a, b) => b.gpusWasted - a.gpusWasted).slice(0, JOBS_LISTED);
  return [
    `${headline}${shared ?? ''} in ${SLACK.name(cluster)}${wasted > 0 ? `, with ${plural(wasted, 'GPU')} wasted` : ''}`,
    ...worst.map((news) => lineOf(news, common)),
    all.length > worst.length && `And ${formatCount(all.length - worst.length)} more.`,
    !ending && adviceOn(common),
  ]
    .filter(Boolean)
    .join('\n');
}
