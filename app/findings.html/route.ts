// The page that each finding links to. Next renders it once, in the build.
import { GLOSSARY, GLOSSARY_TITLE, type Block } from '@/lib/judge/glossary';

export const dynamic = 'force-static';

const HEAD =
  `<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>${GLOSSARY_TITLE} · Trainwatch</title>` +
  '<link rel="stylesheet" href="findings.css">';

function htmlOf({ kind, text }: Block): string {
  if (kind === 'section') return `<h2>${text}</h2>`;
  if (kind === 'code') return `<h3 id="${text}"><code>${text}</code></h3>`;
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<p>${escaped.replace(/`(.*?)`/g, '<code>$1</code>')}</p>`;
}

export function GET(): Response {
  const body = `<h1>${GLOSSARY_TITLE}</h1>${GLOSSARY.map(htmlOf).join('')}`;
  return new Response(`<!doctype html><html lang="en">${HEAD}<main>${body}</main></html>`, {
    headers: { 'Content-Type': 'text/html; charset=utf-8', 'Cache-Control': 'no-cache' },
  });
}
