import { parseArgs } from 'node:util';
import { messageOf, TrainwatchError } from '@/lib/errors';

export interface Flag {
  /** The name of its value in the help. Without one it is a switch. */
  value?: string;
  short?: string;
  repeats?: boolean;
  help: string;
  /** Consent is given anew each time, never by a variable that someone left set. */
  noVariable?: boolean;
  /** A second variable, by Kubeflow's name for it. */
  alias?: string;
}

export type FlagTable = Record<string, Flag>;

export const variableOf = (name: string): string => `TRAINWATCH_${name.toUpperCase().replaceAll('-', '_')}`;

export function usageError(message: string): TrainwatchError {
  return new TrainwatchError('usage', message);
}

/** Flags, with their variables behind them. */
export class Flags<Name extends string> {
  readonly positionals: string[];
  private readonly given: Partial<Record<string, string | boolean | (string | boolean)[]>>;

  constructor(
    private readonly table: Record<Name, Flag>,
    args: string[],
  ) {
    const options = Object.entries<Flag>(table).map(([name, { value, short, repeats = false }]) => {
      return [name, { type: value ? 'string' : 'boolean', multiple: repeats, ...(short && { short }) }] as const;
    });
    // kubectl's spellings: -n=x, --dry-run=client, --read-only=true.
    const spelled = args.flatMap((arg) => {
      const [, name = '', value] = /^--([\w-]+)=(true|false|client|server)$/.exec(arg) ?? [];
      const isSwitch = name in table && !table[name as Name].value;
      return isSwitch ? (value === 'false' ? [] : [`--${name}`]) : [arg.replace(/^(-\w)=/, '$1')];
    });
    try {
      ({ values: this.given, positionals: this.positionals } = parseArgs({
        args: spelled,
        options: Object.fromEntries(options),
        allowPositionals: true,
      }));
    } catch (error) {
      throw usageError(`${messageOf(error).split(/\.\s/)[0]}. See --help.`);
    }
  }

  private variable(name: Name): string | undefined {
    const { noVariable, alias } = this.table[name];
    const value = noVariable ? undefined : process.env[variableOf(name)];
    // Kubernetes sets TRAINWATCH_PORT to tcp://… in every pod beside a Service called trainwatch.
    return (value?.startsWith('tcp://') ? undefined : value) || (alias && process.env[alias]) || undefined;
  }

  text(name: Name): string | undefined {
    const value = this.given[name];
    return typeof value === 'string' ? value : this.variable(name);
  }

  list(name: Name): string[] {
    const values = this.given[name];
    return Array.isArray(values) ? values.map(String) : (this.variable(name)?.split(',') ?? []).map((value) => value.trim());
  }

  isOn(name: Name): boolean {
    const value = this.given[name] === true ? 'true' : (this.variable(name) ?? 'false');
    if (!/^(true|1|yes|false|0|no)$/i.test(value)) throw usageError(`${variableOf(name)} must be true or false, not "${value}".`);
    return /^(true|1|yes)$/i.test(value);
  }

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
}

export function describeFlags(table: FlagTable): string {
  const rows = Object.entries(table).map(([name, { short, value, repeats, help }]) => ({
    left: `  ${short ? `-${short}, ` : '    '}--${name}${value ? ` ${value}` : ''}`,
    right: `${help}${repeats ? ' Repeatable.' : ''}`,
  }));
  const width = 30;
  return rows
    .map(({ left, right }) => `${left.length < width ? left.padEnd(width) : `${left}\n${' '.repeat(width)}`}${right}`)
    .join('\n');
}
