// What a browser gets in place of the dashboard while it has no token.

const escaped = (text: string): string => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const STYLE = `
:root { color-scheme: light dark; background: Canvas; color: CanvasText; font: 14px/1.5 system-ui, sans-serif }
body { margin: 18vh auto 0; max-width: 26rem; padding: 0 1rem }
h1 { font-size: 1.25rem }
label { display: block; font-weight: 600; margin-bottom: 0.25rem }
div { display: flex; gap: 0.5rem }
input, button { font: inherit; padding: 0.375rem 0.75rem }
input { flex: 1; min-width: 0 }
[role=alert] { color: light-dark(#b42318, #fda29b) }`;

/** The form keeps the rest of the address, so that a link to a job still leads to it. */
export function tokenPage(request: Request, nonce: string): Response {
  const { searchParams } = new URL(request.url);
  const view = [...searchParams]
    .filter(([name]) => name !== 'token')
    .map(([name, value]) => `<input type="hidden" name="${escaped(name)}" value="${escaped(value)}">`);
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Trainwatch needs its token</title>
<link rel="icon" href="data:,">
<style nonce="${nonce}">${STYLE}</style>
<main>
<h1>Trainwatch needs its token</h1>
<p>Open the address that Trainwatch printed when it started, or paste the token from it. In a cluster, the address is in the pod's log.</p>
${searchParams.has('token') ? '<p role="alert">That token is wrong. It changes at each start, unless TRAINWATCH_TOKEN is set.</p>' : ''}
<form>${view.join('')}
<label for="token">Token</label>
<div><input id="token" name="token" type="password" autocomplete="off" required autofocus><button>Open</button></div>
</form>
</main>
</html>`;
  const headers = { 'Content-Type': 'text/html; charset=utf-8', 'Cache-Control': 'no-store', 'WWW-Authenticate': 'Bearer' };
  return new Response(html, { status: 401, headers });
}
