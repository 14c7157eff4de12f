/** Work under a key that is already under way is joined, and not started again. Nothing is kept once it ends. */
export class JoinedWork<Result> {
  private readonly underWay = new Map<string, Promise<Result>>();

  run(key: string, start: () => Promise<Result>): Promise<Result> {
    const work = this.underWay.get(key) ?? start().finally(() => this.underWay.delete(key));
    this.underWay.set(key, work);
    return work;
  }
}
