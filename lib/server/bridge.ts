// Next gives each route its own copy of a module, so the one server state lives outside them all, behind a symbol.
import type { Routes } from './routes';

const KEY = Symbol.for('trainwatch.routes');

type Holder = { [KEY]?: Routes };

export type Params = Partial<Record<string, string>>;

export function installRoutes(routes: Routes): void {
  (globalThis as Holder)[KEY] = routes;
}

export function route(name: keyof Routes): (request: Request, context: { params?: Promise<Params> }) => Promise<Response> {
  return async (request, context) => {
    const routes = (globalThis as Holder)[KEY];
    if (routes) return routes[name](request, (await context.params) ?? {});
    return Response.json(
      { error: { code: 'not-started', message: 'Start the server with "trainwatch serve".' } },
      { status: 503 },
    );
  };
}
