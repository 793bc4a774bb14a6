import type { Vector3 } from "three";
import type { SceneView } from "../scene/scene-view";
import { FINEST_ZOOM } from "../tiles/address";
import type { ViewContext } from "./context";
import type { Player } from "./player";
import type { Presenter } from "./presenter";

// While frames are spared, the controls and the choice of tiles are seen to this often.
const SPARED_MILLISECONDS = 90;

/** A view's frames. */
export class FrameLoop {
  private readonly waiting: (() => void)[] = [];
  private readonly observer: IntersectionObserver;
  private isOnScreen = true;
  private updatedAt = performance.now();
  private eye: Vector3 | undefined;
  private request = 0;

  constructor(
    private readonly context: ViewContext,
    private readonly scene: SceneView,
    private readonly player: Player,
    private readonly presenter: Presenter,
    private readonly onCamera: () => void,
  ) {
    this.observer = new IntersectionObserver((entries) => {
      this.isOnScreen = entries.at(-1)?.isIntersecting ?? true;
    });
    this.observer.observe(context.canvas);
    this.tick(this.updatedAt);
  }

  whenLoaded(): Promise<void> {
    return this.isOver ? Promise.resolve() : new Promise((resolve) => this.waiting.push(resolve));
  }

  render(): { drawCalls: number; triangles: number } {
    if (this.isOver) throw new Error("this view has been disposed of");
    this.frame(performance.now(), true);
    const { calls, triangles } = this.context.stage.renderer.info.render;
    return { drawCalls: calls, triangles };
  }

  dispose(): void {
    cancelAnimationFrame(this.request);
    this.observer.disconnect();
    this.release();
  }

  private get isOver(): boolean {
    return this.context.lifetime.signal.aborted;
  }

  /** By the frame's own time, which is even, as the moment that its script starts is not. */
  private tick(now: number): void {
    this.request = requestAnimationFrame((next) => this.tick(next));
    const isDrawn = this.context.drawsEveryFrame && this.isOnScreen;
    const isSpared = isDrawn && this.isWaitingForTiles && this.context.stage.limiter?.isDue === false;
    if (!isSpared || now - this.updatedAt > SPARED_MILLISECONDS) this.frame(now, isDrawn && !isSpared);
  }

  /** With nothing else to show, or without the very ground that the player is on. */
  private get isWaitingForTiles(): boolean {
    const [{ tileset }, { status }] = [this.scene.scenery, this.scene.state];
    if (!tileset.pending) return false;
    if (!status.kind) return this.presenter.annotations.viewport.isAtRest;
    return !status.speed || (Boolean(status.grounded) && tileset.tileAt(status)?.address.z !== FINEST_ZOOM);
  }

  private frame(now: number, isDrawn: boolean): void {
    const { scene, presenter } = this;
    const { viewport } = presenter.annotations;
    const elapsed = Math.max(now - this.updatedAt, 0) / 1000;
    this.updatedAt = Math.max(now, this.updatedAt);
    presenter.input.update(elapsed);
    // A host's listener may have answered a gamepad's button by disposing of the view.
    if (this.isOver) return;
    this.player.update();
    scene.update(elapsed, viewport.height);
    presenter.racing.prepare();
    if (isDrawn) this.context.stage.draw(presenter.panels.inset);
    presenter.update(elapsed);
    if (this.waiting.length && scene.isComplete && presenter.isComplete) this.release();
    if (this.eye === viewport.eye) return;
    this.eye = viewport.eye;
    this.onCamera();
  }

  private release(): void {
    for (const resolve of this.waiting.splice(0)) resolve();
  }
}
