// js-yaml, because the `yaml` package takes 18 times the time and 7 times the memory on a dump of 26 MB.
import { CORE_SCHEMA, load, Type, YAMLException } from 'js-yaml';
import { messageOf } from '@/lib/util/errors';
import { excerpt, MAX_DEPTH, refusal, tooDeep } from './refusal';
import type { DumpText } from './text';

type Mapping = Record<string, unknown>;

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[Tt]| +)(\d\d:\d\d:\d\d(?:\.\d+)?) *(?:Z|([+-]\d\d?)(?::?(\d\d))?)?$/;

/** YAML has looser spellings of a time than RFC 3339, and takes one without a zone as UTC. */
function toRfc3339(timestamp: string): string {
  const [, day, time, hours, minutes = '00'] = TIMESTAMP.exec(timestamp) ?? [];
  if (!hours) return `${day}T${time}Z`;
  const moment = new Date(`${day}T${time}${hours[0]}${hours.slice(1).padStart(2, '0')}:${minutes}`);
  return Number.isNaN(moment.getTime()) ? timestamp : moment.toISOString().replace('.000Z', 'Z');
}

const schema = CORE_SCHEMA.extend({
  implicit: [
    new Type('tag:yaml.org,2002:timestamp', { kind: 'scalar', resolve: (text) => TIMESTAMP.test(text), construct: toRfc3339 }),
    new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text) => text === '<<' }),
  ],
});

/** What a value counts towards the expanded size, beside the length of its text. */
const VALUE_COST = 8;
const MAX_EXPANSION = 10;
const FREE_EXPANSION = 5_000_000;

/** Parses the YAML documents of one file, which share one allowance for what their aliases expand to. */
export class YamlReader {
  private allowance: number;

  constructor(private readonly dump: DumpText) {
    this.allowance = dump.text.length * MAX_EXPANSION + FREE_EXPANSION;
  }

  parse(start: number, end: number): unknown {
    const source = this.dump.text.slice(start, end);
    let value: unknown;
    try {
      value = load(source, { schema });
    } catch (error) {
      const reason = error instanceof YAMLException ? error.reason : messageOf(error);
      const at = Math.min(error instanceof YAMLException ? (error.mark?.position ?? 0) : 0, source.length - 1);
      const place = this.dump.place(start + at);
      if (reason.includes('maxDepth')) throw tooDeep(place);
      if (reason.includes('maxTotalMergeKeys')) throw this.tooManyAliases(start);
      throw refusal('bad-dump', `${place}: the YAML is cut off or damaged: ${excerpt(reason)}.`);
    }
    this.inspect(value, start, 0);
    return value;
  }

  /** Holds the value to the limits as if its aliases were written out, and puts back the quotes that editing loses. */
  private inspect(value: unknown, start: number, depth: number): void {
    this.allowance -= VALUE_COST + (typeof value === 'string' ? value.length : 0);
    if (this.allowance < 0) throw this.tooManyAliases(start);
    if (typeof value !== 'object' || value === null) return;
    if (depth >= MAX_DEPTH) throw tooDeep(this.dump.place(start));
    if (Array.isArray(value)) return value.forEach((item) => this.inspect(item, start, depth + 1));
    const fields = value as Mapping;
    for (const key in fields) {
      const field = fields[key];
      this.inspect(field, start, depth + 1);
      if (key === 'status' && typeof field === 'boolean') fields[key] = field ? 'True' : 'False';
      else if (key === 'resourceVersion' && typeof field === 'number') fields[key] = String(field);
      else if ((key === 'labels' || key === 'annotations') && typeof field === 'object') quoteValues(field as Mapping | null);
    }
  }

  private tooManyAliases(start: number): Error {
    const limit = `${MAX_EXPANSION} times the file's size`;
    return refusal('bad-dump', `${this.dump.place(start)}: the YAML's aliases expand past the limit of ${limit}.`);
  }
}

function quoteValues(map: Mapping | null): void {
  for (const key in map) if (typeof map[key] === 'number' || typeof map[key] === 'boolean') map[key] = String(map[key]);
}
