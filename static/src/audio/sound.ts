import type { Stage } from "../render/stage";
import type { Body } from "../vehicles/body";
import { type AudibleSource, hear } from "./hearing";
import { Sources } from "./sources";
import { Voice } from "./voice";

// Browsers let sound start in these. Which of them count differs by browser and by device.
const GESTURES = ["keydown", "pointerdown", "pointerup", "touchend"];
// Without an update for this long, all falls silent. After as long a silence, the audio device is let go.
const PATIENCE_MILLISECONDS = 2000;
// In seconds. Voices glide between updates, so more of them would not be heard.
const UPDATE_INTERVAL = 0.03;
// Peaks above this are rounded off, and any up to the second stay under full scale.
const [KNEE, HEADROOM] = [0.7, 3];
// In hertz. What is lower only takes up headroom.
const LOWEST = 22;

/** The sound of the vehicles near the camera. It starts with the user's first gesture. */
export class Sound {
  private output: { sources: Sources; input: AudioNode } | undefined;
  private readonly voices = new Map<string, Voice>();
  private readonly listening = new AbortController();
  private device: AudioContext | undefined;
  private timer: number | undefined;
  private isMuted = false;
  private isAwake = false;
  private lastHeard = 0;
  private updatedAt = 0;

  /** Given a context, such as an offline one, it plays into that and waits for no gesture. */
  constructor(
    private readonly stage: Pick<Stage, "camera">,
    context?: BaseAudioContext,
  ) {
    if (context) {
      this.output = outputInto(context);
      return;
    }
    const options = { capture: true, passive: true, signal: this.listening.signal };
    for (const name of GESTURES) addEventListener(name, () => this.unlock(), options);
    document.addEventListener("visibilitychange", () => this.play([]), options);
  }

  set muted(isMuted: boolean) {
    this.isMuted = isMuted;
    if (isMuted) this.play([]);
  }

  update(bodies: Body[], isInside: boolean): void {
    if (this.isMuted || this.listening.signal.aborted) return;
    // A gesture from before the view was mounted counts too.
    if (!this.output && navigator.userActivation?.hasBeenActive) this.unlock();
    if (!this.output) return;
    const { currentTime } = this.output.sources.context;
    if (bodies.length && this.voices.size && currentTime < this.updatedAt + UPDATE_INTERVAL) return;
    this.updatedAt = currentTime;
    this.play(hear(bodies, this.stage.camera, isInside, (id) => this.voices.has(id)));
  }

  dispose(): void {
    this.listening.abort();
    clearInterval(this.timer);
    this.play([]);
    this.device?.close();
    this.device = undefined;
  }

  private play(heard: AudibleSource[]): void {
    if (!this.output) return;
    for (const [id, voice] of this.voices) {
      if (heard.some((each) => each.id === id && each.design === voice.design)) continue;
      voice.dispose();
      this.voices.delete(id);
    }
    for (const { id, design, engines, speed, path } of heard) {
      const voice = this.voices.get(id) ?? new Voice(this.output.sources, design, this.output.input);
      this.voices.set(id, voice);
      voice.play(engines, speed, path);
    }
    if (!heard.length) return;
    this.lastHeard = performance.now();
    if (!this.isAwake) this.wake();
  }

  private unlock(): void {
    if (typeof AudioContext === "undefined") return;
    if (!this.device) {
      this.device = new AudioContext({ latencyHint: "balanced" });
      this.output = outputInto(this.device);
      this.timer = setInterval(() => this.rest(), PATIENCE_MILLISECONDS / 2);
    }
    if (this.device.state !== "running") this.wake();
  }

  private wake(): void {
    this.isAwake = true;
    // A browser that refuses is asked again at the next gesture.
    this.device?.resume().catch(() => {});
  }

  private rest(): void {
    if (performance.now() - this.lastHeard < PATIENCE_MILLISECONDS) return;
    if (this.voices.size) this.play([]);
    else if (this.device?.state === "running") {
      this.isAwake = false;
      this.device.suspend();
    }
  }
}

function outputInto(context: BaseAudioContext): { sources: Sources; input: AudioNode } {
  const curve = Float32Array.from({ length: 1025 }, (_, i) => {
    const x = HEADROOM * (i / 512 - 1);
    const excess = Math.max(Math.abs(x) - KNEE, 0);
    return x + Math.sign(x) * ((0.98 - KNEE) * Math.tanh(excess / (0.98 - KNEE)) - excess);
  });
  const input = new BiquadFilterNode(context, { type: "highpass", frequency: LOWEST, Q: -3 });
  input
    .connect(new GainNode(context, { gain: 1 / HEADROOM }))
    .connect(new WaveShaperNode(context, { curve }))
    .connect(context.destination);
  return { sources: new Sources(context), input };
}
