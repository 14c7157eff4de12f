// The server's log for a person at a terminal: a sentence for each action and each error, in place of JSON lines.
import type { Log } from '@/lib/util/log';
import { tell } from '@/lib/util/terminal';

const TOLD = /^(action|error|reclaim-.*)$/;

export const terminalLog: Log = (event, { user, action, cluster, namespace, name, message } = {}) => {
  if (!TOLD.test(event)) return;
  const about = action ? ` ${action} of ${namespace}/${name}, by ${user}` : '';
  tell(
    `${new Date().toTimeString().slice(0, 8)} ${event}${cluster ? ` in ${cluster}` : ''}${about && `:${about}`}${message ? `: ${message}` : ''}`,
  );
};
