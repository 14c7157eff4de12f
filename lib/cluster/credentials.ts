// The credentials for each request. Getting them may run an exec plugin, which may wait for a person to log in.
import type { RequestOptions } from 'node:https';
import { messageOf, TrainwatchError } from '../errors';
import type { ClusterConfig } from './kubeconfig';

const KEPT_MS = 30_000;
/** After this long, the plugin is run anew. */
const LOGIN_MS = 60_000;
const PAUSE_MS = 2000;

function inTime<T>(work: Promise<T>, ms: number): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error('the plugin has not finished')), ms).unref();
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export class Credentials {
  private current?: { options: Promise<RequestOptions>; until: number };
  private haveWorked = false;
  private reloadedAt = 0;

  /** `reload` reads the kubeconfig anew, which is the only way to make the library forget a rejected token. */
  constructor(
    private config: ClusterConfig,
    private readonly reload: () => ClusterConfig,
  ) {}

  /** Only the first login gets its full time. Later there is data on show, and a request that hangs would let it pass for live. */
  async within(ms: number): Promise<RequestOptions> {
    try {
      return await (this.haveWorked ? inTime(this.shared(), ms) : this.shared());
    } catch (error) {
      const cause = messageOf(error).trim().split('\n').at(-1);
      throw new TrainwatchError(
        'no-credentials',
        `Cannot get the credentials of ${this.config.userName}: ${cause}. Log in again, and check that kubectl works.`,
        503,
      );
    }
  }

  forget(): void {
    if (Date.now() - this.reloadedAt < PAUSE_MS) return;
    this.reloadedAt = Date.now();
    this.current = undefined;
    const fresh = this.reload();
    // The cluster must never change under a running server, whatever has become of the kubeconfig.
    if (fresh.server.href === this.config.server.href) this.config = fresh;
  }

  /** One attempt for all concurrent requests, or each would run the plugin. */
  private shared(): Promise<RequestOptions> {
    if (this.current && Date.now() < this.current.until) return this.current.options;
    const attempt = { options: inTime(this.config.credentials(), LOGIN_MS), until: Infinity };
    attempt.options.then(
      () => {
        attempt.until = Date.now() + KEPT_MS;
        this.haveWorked = true;
      },
      () => (attempt.until = Date.now() + PAUSE_MS),
    );
    this.current = attempt;
    return attempt.options;
  }
}
