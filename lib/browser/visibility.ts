/**
 * Holds a connection only while the tab is in view: over HTTP/1.1 a browser has six to an origin, for all its tabs together.
 * Both `connect` and this return the way to stop.
 */
export function whileVisible(connect: () => () => void): () => void {
  let disconnect: (() => void) | undefined;
  function follow(): void {
    disconnect?.();
    disconnect = document.visibilityState === 'visible' ? connect() : undefined;
  }
  document.addEventListener('visibilitychange', follow);
  follow();
  return () => {
    document.removeEventListener('visibilitychange', follow);
    disconnect?.();
  };
}
