// A command lists its flags in a table. One entry gives a flag its parsing, its help and its variable.
import { TrainwatchError } from '@/lib/util/errors';
import { parseDuration } from '@/lib/model/time';

export interface Flag {
  /** The name of its value in the help. Without one it is a switch. */
  value?: string;
  short?: string;
  /** `unsaid`: the help does not offer it. Every value is kept, so that the command can say why it takes only one. */
  repeats?: boolean | 'unsaid';
  help: string;
  /** Values other than `true` that turn a switch on, as in kubectl's `--dry-run=client`. */
  alsoOn?: readonly string[];
  /** For flags such as `--yes`, which a forgotten variable must not set. */
  noVariable?: boolean;
  /** Left out of the help. It is accepted only so that the command can say why it refuses it. */
  isHidden?: boolean;
  /** Two different values are refused, and so is an empty one. Otherwise the last value counts. */
  isStrict?: boolean;
  /** A second variable, by Kubeflow's name for it. */
  alias?: string;
}

export type FlagTable = Record<string, Flag>;

export type FlagValues = Partial<Record<string, string | boolean | string[]>>;

export const variableOf = (name: string): string => `TRAINWATCH_${name.toUpperCase().replaceAll('-', '_')}`;

/** For the flags that decide what is written: none of them may be dropped. */
export function strict<Table extends FlagTable>(table: Table): Table {
  return Object.fromEntries(
    Object.entries(table).map(([name, flag]) => [name, { ...flag, isStrict: true }]),
  ) as FlagTable as Table;
}

export function usageError(message: string): TrainwatchError {
  return new TrainwatchError('usage', message);
}

/** Reads each flag from the command line, or else from its variable. */
export class Flags<Name extends string> {
  constructor(
    private readonly table: Record<Name, Flag>,
    private readonly given: FlagValues,
    readonly positionals: string[],
  ) {}

  private variable(name: Name): string | undefined {
    const { noVariable, alias } = this.table[name];
    const value = noVariable ? undefined : process.env[variableOf(name)];
    // Kubernetes sets TRAINWATCH_PORT to tcp://… in every pod beside a Service called trainwatch.
    return (value?.startsWith('tcp://') ? undefined : value) || (alias && process.env[alias]) || undefined;
  }

  /** On the command line, and not by a variable. */
  isGiven(name: Name): boolean {
    return this.given[name] !== undefined;
  }

  /** As if nothing were on the command line. */
  get variables(): Flags<Name> {
    return new Flags(this.table, {}, []);
  }

  isStrict(name: Name): boolean {
    return this.table[name].isStrict ?? false;
  }

  text(name: Name): string | undefined {
    const value = this.given[name];
    return typeof value === 'string' ? value : this.variable(name);
  }

  list(name: Name): string[] {
    const values = this.given[name];
    return Array.isArray(values) ? values : (this.variable(name)?.split(',') ?? []).map((value) => value.trim());
  }

  /** As `list`, and commas separate values on the command line too. */
  words(name: Name): string[] {
    return this.list(name).flatMap((value) => value.split(','));
  }

  isOn(name: Name): boolean {
    const given = this.given[name];
    if (typeof given === 'boolean') return given;
    const value = this.variable(name) ?? 'false';
    if (!/^(true|1|yes|false|0|no)$/i.test(value)) throw usageError(`${variableOf(name)} must be true or false, not "${value}".`);
    return /^(true|1|yes)$/i.test(value);
  }

  /** The first choice is the default. */
  choice<Value extends string>(name: Name, choices: readonly [Value, ...Value[]]): Value {
    const value = this.text(name) ?? choices[0];
    const found = choices.find((choice) => choice === value);
    if (!found) throw usageError(`--${name} must be ${choices.join(' or ')}, not "${value}".`);
    return found;
  }

  whole(name: Name, fallback: number, most: number): number {
    const value = this.text(name) ?? String(fallback);
    if (!/^\d+$/.test(value) || Number(value) > most)
      throw usageError(`--${name} must be a whole number from 0 to ${most}, not "${value}".`);
    return Number(value);
  }

  durationMs(name: Name, fallback: string): number {
    const value = this.text(name) ?? fallback;
    const ms = parseDuration(value);
    if (ms === undefined) throw usageError(`--${name} must be a duration such as 60s, 5m or 1h30m, not "${value}".`);
    return ms;
  }
}
