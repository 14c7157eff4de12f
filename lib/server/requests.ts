// Reads what a request asks for.
import * as z from 'zod';
import { ACTION_NAMES, actionBySlug, ACTIONS, type ActionName } from '@/lib/api/actions';
import type { JobRef } from '@/lib/api/jobs';
import { badRequest, notFound, TrainwatchError } from '@/lib/util/errors';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { jsonIn, readAtMost } from '@/lib/util/input';

export type Params = Partial<Record<string, string>>;

export const MAX_BODY_BYTES = 16 * 1024;
const MAX_NAMESPACES = 200;
const NAME = /^[a-z0-9][a-z0-9.-]{0,252}$/i;

export const queryOf = (request: Request): URLSearchParams => new URL(request.url).searchParams;

export function isSet(query: URLSearchParams, name: string): boolean {
  const value = query.get(name) ?? 'false';
  if (value !== 'true' && value !== 'false') throw badRequest(`${name} must be true or false.`);
  return value === 'true';
}

export function namespacesOf(query: URLSearchParams): string[] {
  const namespaces = [...new Set(query.getAll('namespace').flatMap((value) => value.split(',')))].filter(Boolean).sort();
  if (namespaces.length > MAX_NAMESPACES) throw badRequest(`Name at most ${MAX_NAMESPACES} namespaces, or none for all.`);
  if (!namespaces.every((namespace) => NAME.test(namespace))) throw badRequest('That is not the name of a namespace.');
  return namespaces;
}

export function refOf(request: Request, { namespace = '', resource = '', name = '' }: Params): JobRef {
  if (!CATALOG.kindOfRow(resource))
    throw notFound(
      `The resource must be one of ${CATALOG.kinds.map((kind) => kind.resource).join(', ')}, pods, or another PLURAL.GROUP.`,
    );
  if (!NAME.test(namespace) || !NAME.test(name)) throw badRequest('That is not the name of a namespace and a job.');
  return { namespace, resource, name, orphans: isSet(queryOf(request), 'orphans') };
}

export function actionOf({ action: slug = '' }: Params): ActionName {
  const action = actionBySlug(slug);
  if (action) return action;
  throw notFound(`The action must be one of ${ACTION_NAMES.map((name) => ACTIONS[name].slug).join(', ')}.`);
}

export function tooLarge(): TrainwatchError {
  return new TrainwatchError('too-large', `A request's body may be ${MAX_BODY_BYTES / 1024} KB at most.`, 413);
}

const confirmation = z.object({
  planId: z.string().min(1),
  override: z.boolean().default(false),
  avoidNode: z.string().optional(),
  confirmationId: z.string().min(1).max(128).optional(),
});

export async function confirmationOf({ body }: Request): Promise<z.infer<typeof confirmation>> {
  // To cancel the body would close the connection before the refusal is sent.
  const bytes = body ? await readAtMost(body.values({ preventCancel: true }), MAX_BODY_BYTES) : '';
  if (bytes === undefined) throw tooLarge();
  const { data } = confirmation.safeParse(jsonIn(bytes.toString()));
  if (data) return data;
  throw badRequest(
    'The body must be JSON: { "planId": the id of the plan that you confirm, "override": true or false, "avoidNode": as in the plan, "confirmationId": optional text of up to 128 characters }.',
  );
}
