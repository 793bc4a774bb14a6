// A task may take this many milliseconds of a frame, or this share of a slow one.
const [LEAST_MILLISECONDS, SHARE] = [0.3, 0.02];
// While the camera rests, no stutter shows, and it may take so many times that.
const AT_REST = 12;

/** Work that is spread over frames. Its generator yields wherever it can be put down. */
export class FrameTask {
  private steps: Iterator<void> | undefined;

  get isBusy(): boolean {
    return Boolean(this.steps);
  }

  begin(steps: Iterator<void>): void {
    this.steps = steps;
  }

  advance(elapsed: number, isAtRest: boolean): void {
    const share = Math.max(LEAST_MILLISECONDS, SHARE * 1000 * Math.min(elapsed, 2));
    const deadline = performance.now() + share * (isAtRest ? AT_REST : 1);
    while (this.steps && performance.now() < deadline) if (this.steps.next().done) this.steps = undefined;
  }
}
