// The page asks for the stream before its scripts have loaded, so that the jobs arrive meanwhile.

const URL_ASKED = 'api/stream';
/** What has waited longer than this is too old to pass for live. */
const KEPT_MS = 2000;

interface EarlyStream {
  reply: Promise<Response>;
  stop: AbortController;
  expiry: ReturnType<typeof setTimeout>;
}

/** Not in a frame, whose parent picks the namespace, nor for a link to a job, which the stream must name. */
export const OPEN_STREAM_EARLY = `if(parent===window&&document.visibilityState==='visible'&&!/[?&]job=/.test(location.search)){
const stop=new AbortController(),
reply=fetch('${URL_ASKED}',{cache:'no-store',redirect:'manual',signal:stop.signal,headers:{Accept:'text/event-stream'}});
reply.catch(()=>{});
window.earlyStream={reply,stop,expiry:setTimeout(()=>stop.abort(),${KEPT_MS})}}`;

/** The reply that is already on its way, if it is for this address. It is given once, and ends with `signal`. */
export function takeEarlyStream(url: string, signal: AbortSignal): Promise<Response> | undefined {
  const holder = window as { earlyStream?: EarlyStream };
  const early = holder.earlyStream;
  holder.earlyStream = undefined;
  if (!early) return undefined;
  clearTimeout(early.expiry);
  if (url !== URL_ASKED) early.stop.abort();
  signal.addEventListener('abort', () => early.stop.abort());
  return early.stop.signal.aborted ? undefined : early.reply;
}
