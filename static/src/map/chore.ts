// A chore may take this many milliseconds of a frame, or this share of a slow one.
const [LEAST_MILLISECONDS, SHARE] = [0.3, 0.02];

/** Work that is spread over frames. Its generator yields wherever it can be put down. */
export class Chore {
  private steps: Iterator<void> | undefined;

  get isBusy(): boolean {
    return Boolean(this.steps);
  }

  begin(steps: Iterator<void>): void {
    this.steps = steps;
  }

  advance(elapsed: number): void {
    const deadline = performance.now() + Math.max(LEAST_MILLISECONDS, SHARE * 1000 * Math.min(elapsed, 2));
    while (this.steps && performance.now() < deadline) if (this.steps.next().done) this.steps = undefined;
  }
}
