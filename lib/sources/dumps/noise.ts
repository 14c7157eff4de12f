import { excerpt, refusal } from './refusal';
import type { DumpText } from './text';

const DESCRIBE = /^Name: +\S+ *$/;
const DESCRIBE_NEXT = /^\s*(Namespace|Labels|Roles|Priority):/;
const TABLE_HEADER = /^(NAMESPACE|NAME|LAST SEEN|EVENT)( {2,}|\t)[A-Z]/;
const KUBECTL_ERROR = /^(Error from server|error:|Unable to connect|The connection to the server|\S+ : (Error|error))/;
const LOOSE_DATA = /^([}\]],?\s*$|,\s*($|[{["]))/;
/** Comments, directives, fences, prompts, kubectl's own remarks and its log lines. */
const HARMLESS =
  /^([#%]|\/\/|```|~~~|[Ww]arning:|[IWE]\d{4} |No resources found)|^[^ <]*[$%#>❯➜λ]( |$)|^[^<]*[$%#>❯]\s*$|\b(kubectl|oc|k|cat|curl) /;

/** Past this, the file is a log or a table, and reading on would only delay the refusal. */
const MAX_UNKNOWN_LINES = 100_000;

/** The lines of a file that are not data. Some of them show that the data is not all there. */
export class Noise {
  private error?: number;
  private table?: number;
  private unknown?: number;
  private unknownLines = 0;
  private saysNoResources = false;

  constructor(private readonly dump: DumpText) {}

  skip(at: number, content: string): void {
    const { dump } = this;
    if (DESCRIBE.test(content) && DESCRIBE_NEXT.test(dump.peek(dump.endOfLine(at) + 1))) {
      throw refusal(
        'not-a-dump',
        `${dump.place(at)}: this is the output of kubectl describe, which leaves out fields that a verdict needs.`,
      );
    }
    if (LOOSE_DATA.test(content)) {
      throw refusal('bad-dump', `${dump.place(at)}: the JSON is damaged, or its start is cut off, at: ${excerpt(content)}`);
    }
    if (KUBECTL_ERROR.test(content)) this.error ??= at;
    else if (TABLE_HEADER.test(content)) this.table ??= at;
    else if (content.startsWith('No resources found')) this.saysNoResources = true;
    else if (!HARMLESS.test(content)) {
      this.unknown ??= at;
      if (++this.unknownLines > MAX_UNKNOWN_LINES) throw this.whyNoData();
    }
  }

  whyNoData(): Error {
    const { dump } = this;
    if (this.table !== undefined) {
      return refusal('not-a-dump', `${dump.place(this.table)}: this is kubectl's table output, not JSON or YAML. Add -o json.`);
    }
    if (this.error !== undefined)
      return refusal('not-a-dump', `${dump.name} contains an error from kubectl and no data: ${this.line(this.error)}`);
    if (this.saysNoResources) return refusal('not-a-dump', `${dump.name} contains no data: kubectl found no resources.`);
    if (this.unknown !== undefined) {
      return refusal(
        'not-a-dump',
        `${dump.place(this.unknown)}: this is not JSON or YAML from kubectl: ${this.line(this.unknown)}`,
      );
    }
    const state = dump.text.trim() === '' ? 'is empty' : 'contains no data';
    return refusal('not-a-dump', `${dump.name} ${state}. The command that wrote it may have failed.`);
  }

  warnings(): string[] {
    const { dump, error, table, unknown, unknownLines } = this;
    const warnings: string[] = [];
    if (error !== undefined) warnings.push(`${dump.place(error)}: kubectl failed to get part of the dump: ${this.line(error)}`);
    if (table !== undefined) warnings.push(`${dump.place(table)}: left out a table, because only JSON and YAML can be judged.`);
    else if (unknown !== undefined) {
      const lines = unknownLines === 1 ? 'a line that is' : `${unknownLines} lines that are`;
      warnings.push(`${dump.place(unknown)}: left out ${lines} not data: ${this.line(unknown)}`);
    }
    return warnings;
  }

  private line(at: number): string {
    return excerpt(this.dump.peek(at), 160);
  }
}
