// The least time between two requests, so that a hundred finishes do not make a hundred for each page.
const REST_MILLISECONDS = 1500;

/** Something that is fetched again whenever its key has changed, or the last try has failed. */
export class Fetched<Value> {
  private key: string | undefined;
  private wanted: string | undefined;
  private isBusy = false;
  private askedAt = Number.NEGATIVE_INFINITY;
  private hasFailed = false;

  constructor(
    private readonly fetch: () => Promise<Value>,
    private readonly onValue: (value: Value) => void,
  ) {}

  get isPending(): boolean {
    return this.wanted !== this.key && !this.hasFailed;
  }

  /** Call often. Without a key nothing is wanted. */
  want(key: string | undefined): void {
    this.wanted = key;
    if (key === undefined) this.key = undefined;
    if (key === this.key || this.isBusy || performance.now() - this.askedAt < REST_MILLISECONDS) return;
    [this.isBusy, this.askedAt] = [true, performance.now()];
    const take = (value: Value) => {
      if (this.wanted === undefined) return;
      [this.key, this.hasFailed] = [key, false];
      this.onValue(value);
    };
    this.fetch()
      .then(take, () => Object.assign(this, { hasFailed: true }))
      .finally(() => Object.assign(this, { isBusy: false }));
  }
}
