import * as z from 'zod';
import type { McpFlags } from './command';
import type { Reply } from './reply';
import { Visit, type Where } from './visit';

export interface Tool {
  name: string;
  title: string;
  description: string;
  input: z.ZodObject;
  answer(args: unknown, flags: McpFlags, signal: AbortSignal): Promise<Reply>;
}

/** Assistants often send an empty text for an argument that they do not mean. */
export const optionalText = (description: string, length = 253) => z.string().max(length).optional().describe(description);

export const CLUSTER = { cluster: optionalText('Only this cluster, if Trainwatch reads several.') };

export const WHERE = { namespace: optionalText('Only this namespace. It makes the call faster on a large cluster.'), ...CLUSTER };

export const JOB = {
  job: z
    .string()
    .min(1)
    .max(1000)
    .describe("An id from find_jobs, the job's name, KIND/NAME, the name of one of its pods, or the uid of a deleted job."),
  ...WHERE,
};

interface Definition<Shape extends z.ZodRawShape> extends Pick<Tool, 'name' | 'title' | 'description'> {
  input: Shape;
  answer(args: z.output<z.ZodObject<Shape>>, visit: Visit): Promise<Reply>;
}

/** An argument that it does not know is refused, as to ignore it would answer another question. */
export function tool<Shape extends z.ZodRawShape>({ answer, ...definition }: Definition<Shape>): Tool {
  const input = z.strictObject(definition.input);
  return {
    ...definition,
    input,
    answer: (given, flags, signal) => {
      const args = input.parse(given) as z.output<z.ZodObject<Shape>>;
      return Visit.during(flags, args as Where, signal, (visit) => answer(args, visit));
    },
  };
}
