// The credentials for each request. Getting them may run an exec plugin, which may wait for a person to log in.
import { backoffMs } from '@/lib/util/backoff';
import { messageOf, TrainwatchError } from '@/lib/util/errors';
import type { Login } from './config/login';
import type { ClusterConfig } from './kubeconfig';

/** Between attempts that fail, or whose result the cluster rejects. */
const PAUSE = { firstMs: 2000, maxMs: 30_000 };

interface Attempt {
  result: Promise<Login>;
  login?: Login;
  until: number;
  /** The earliest time to replace it, should the cluster reject it. */
  replaceableAt: number;
  hasFailed: boolean;
}

function inTime<T>(work: Promise<T>, ms: number): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const timer = setTimeout(
      () => reject(new Error("the plugin has not finished. Any prompt is in Trainwatch's output")),
      ms,
    ).unref();
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export class Credentials {
  private current?: Attempt;
  private haveWorked = false;
  private failuresInARow = 0;

  /** `reload` reads the kubeconfig again. */
  constructor(
    private config: ClusterConfig,
    private readonly reload: () => ClusterConfig,
  ) {}

  /** The first login has not ended, so nothing has been asked of the cluster. */
  get isLoggingIn(): boolean {
    return !this.haveWorked && this.current?.hasFailed === false;
  }

  /** Only the first login gets its full time. After that, data is on screen, and a request that hangs would make old data look live. */
  async within(ms: number): Promise<Login> {
    try {
      return await (this.haveWorked ? inTime(this.shared(), ms) : this.shared());
    } catch (error) {
      const cause = messageOf(error).replace(/\.$/, '');
      throw new TrainwatchError(
        'no-credentials',
        `Cannot get the credentials of ${this.config.userName}: ${cause}. Log in again, and check that kubectl works.`,
        503,
      );
    }
  }

  noteAccepted(login: Login): void {
    if (this.current?.login === login) this.failuresInARow = 0;
  }

  noteRejected(login: Login): void {
    const attempt = this.current;
    if (attempt?.login !== login || attempt.hasFailed) return;
    attempt.hasFailed = true;
    attempt.until = attempt.replaceableAt;
    this.failuresInARow++;
  }

  /** One attempt for all concurrent requests, or each would run the plugin. */
  private shared(): Promise<Login> {
    if (this.current && Date.now() < this.current.until) return this.current.result;
    const isRetry = this.current?.hasFailed ?? false;
    if (isRetry) this.readKubeconfigAgain();
    const pauseMs = this.config.isLoginCostly ? backoffMs(this.failuresInARow, PAUSE, 1) : PAUSE.firstMs;
    const attempt: Attempt = { result: this.config.logIn(), until: Infinity, replaceableAt: 0, hasFailed: false };
    attempt.result.then(
      (login) => {
        this.haveWorked = true;
        attempt.login = login;
        // A login that has already expired by our clock must not be repeated for each request.
        attempt.until = Math.max(login.renewAt ?? Infinity, Date.now() + PAUSE.firstMs);
        if (isRetry) attempt.replaceableAt = Date.now() + pauseMs;
      },
      () => {
        attempt.hasFailed = true;
        attempt.until = Date.now() + pauseMs;
        this.failuresInARow++;
      },
    );
    this.current = attempt;
    return attempt.result;
  }

  private readKubeconfigAgain(): void {
    const fresh = this.reload();
    // The cluster must never change under a running server, even if the kubeconfig has changed.
    if (fresh.server.href === this.config.server.href) this.config = fresh;
  }
}
