// Next runs this before every page, file and route.
import { NextResponse, type NextRequest } from 'next/server';
import { guard } from '@/lib/server/guard';
import { errorReply, withHeaders } from '@/lib/server/replies';
import { newNonce, securityHeaders } from '@/lib/server/security-headers';
import { serverSettings } from '@/lib/server/settings';
import { tokenPage } from '@/lib/server/token-page';

// Next reads a request's whole body before it acts on a proxy's answer. An action is the only request with a body,
// so it skips the proxy and can be refused at once. Its route runs the same guard.
export const config = { matcher: '/((?!api/jobs/[\\w.-]+/[\\w.-]+/[\\w.-]+/actions/[\\w-]+$).*)' };

export function proxy(request: NextRequest): Response {
  const settings = serverSettings();
  const nonce = newNonce();
  const headers = securityHeaders(settings, nonce);
  try {
    guard(request, settings);
  } catch (error) {
    // Next sends no answer to such a request, and closes its socket only if it leads to a route. This one has only errors.
    if (request.headers.has('upgrade')) return NextResponse.rewrite(new URL('/api/refused', request.url));
    const reply = errorReply(error);
    const wantsPage = request.nextUrl.pathname === '/' && request.headers.get('accept')?.includes('text/html');
    return withHeaders(settings.token && wantsPage && reply.status === 401 ? tokenPage(request, nonce) : reply, headers);
  }
  if (request.nextUrl.pathname !== '/') return NextResponse.next({ headers });

  // Next takes the nonce for the page's scripts from the request's policy, and the layout from x-nonce.
  const forPage = new Headers(request.headers);
  forPage.set('Content-Security-Policy', headers['Content-Security-Policy']);
  forPage.set('x-nonce', nonce);
  return NextResponse.next({ headers, request: { headers: forPage } });
}
