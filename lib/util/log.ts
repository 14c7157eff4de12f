export type Log = (event: string, fields?: Record<string, unknown>) => void;

/** One JSON object a line. */
export function jsonLog(stream: NodeJS.WritableStream): Log {
  return (event, fields) => void stream.write(`${JSON.stringify({ time: new Date().toISOString(), event, ...fields })}\n`);
}
