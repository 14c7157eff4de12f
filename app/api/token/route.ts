// `/?token=…` is rewritten to here. It exchanges the token for a cookie, and takes it out of the address.
import { route } from '@/lib/server/route';
import { cookieFor, hasTokenInAddress } from '@/lib/server/token';

export const GET = route(({ runtime: { settings }, request }) => {
  const { searchParams: view } = new URL(request.url);
  view.delete('token');
  // Relative, to stay under a gateway's prefix.
  const headers = new Headers({ Location: view.size > 0 ? `./?${view}` : './', 'Cache-Control': 'no-store' });
  if (settings.token && hasTokenInAddress(request, settings.token)) headers.set('Set-Cookie', cookieFor(request, settings.token));
  return new Response(null, { status: 303, headers });
});
