// In ms: the least pause after a frame, and the longest, which is otherwise this many times what it took.
const [LEAST_PAUSE, LONGEST_PAUSE, PAUSE_RATIO] = [200, 3000, 2];

/** Without a GPU, each frame takes the processors from the building of tiles. This tells when to leave them be. */
export class FrameLimiter {
  private fence: WebGLSync | null = null;
  private drawnAt = 0;
  private freeAt = 0;

  constructor(private readonly gl: WebGL2RenderingContext) {}

  /** Whether the last frame is finished, and its pause is over. */
  get isDue(): boolean {
    const [{ gl, fence }, now] = [this, performance.now()];
    if (fence) {
      if (gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED) return false;
      this.dispose();
      this.freeAt = now + Math.min(Math.max(PAUSE_RATIO * (now - this.drawnAt), LEAST_PAUSE), LONGEST_PAUSE);
    }
    return now >= this.freeAt;
  }

  noteFrame(): void {
    this.dispose();
    this.fence = this.gl.fenceSync(this.gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    this.drawnAt = performance.now();
  }

  dispose(): void {
    this.gl.deleteSync(this.fence);
    this.fence = null;
  }
}
