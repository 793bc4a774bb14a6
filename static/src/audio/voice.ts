import { MathUtils } from "three";
import type { Engine } from "../kinds/engines";
import type { SoundDesign, SoundLayer } from "../service/types";
import type { Sources } from "./sources";

// In seconds: the time constant with which a level follows, and by when a voice has died away.
const [GAIN_LAG, RELEASE] = [0.08, 0.8];
// How often a second the pitch takes a new turn.
const WOBBLE_RATE = 24;
// No two engines run quite alike, so a pair of them beats.
const MISMATCH = 0.006;
// A shaft is as loud as it gets from this rpm on, but for its load, and has faded out at rest.
const [LOUD_RPM, FAINT_RPM] = [0.9, 0.1];
// As a Butterworth filter's Q, which Web Audio takes in decibels.
const FLAT = -3;

/** How a vehicle's sound has changed by the time it reaches the ear. */
export interface Path {
  gain: number;
  cutoff: number;
  /** From -1, left, to 1. */
  pan: number;
  doppler: number;
}

interface Track {
  layer: SoundLayer;
  frequency: AudioParam;
  gain: AudioParam;
}

/** The sound of one vehicle: its engines, through its exhaust, and the rush of its way. */
export class Voice {
  private readonly context: BaseAudioContext;
  private readonly playing: AudioScheduledSourceNode[] = [];
  private readonly shafts: Track[][] = [];
  private readonly exhaust: BiquadFilterNode;
  private readonly rush: GainNode;
  private readonly air: BiquadFilterNode;
  private readonly volume: GainNode;
  private readonly panner: StereoPannerNode;
  private readonly targets = new Map<AudioParam, number>();

  constructor(
    private readonly sources: Sources,
    readonly design: SoundDesign,
    output: AudioNode,
  ) {
    const { context } = sources;
    this.context = context;
    this.exhaust = new BiquadFilterNode(context, { type: "lowpass", Q: FLAT });
    this.air = new BiquadFilterNode(context, { type: "lowpass", Q: FLAT });
    this.rush = new GainNode(context);
    this.volume = new GainNode(context, { gain: 0 });
    this.targets.set(this.volume.gain, 0);
    this.panner = new StereoPannerNode(context);
    design.resonances
      .map(
        ({ frequency, decibels: gain }) =>
          new BiquadFilterNode(context, { type: "peaking", frequency, gain }),
      )
      .reduce((before, filter) => before.connect(filter) as BiquadFilterNode, this.exhaust)
      .connect(this.air);
    const { frequency } = design.rush;
    this.keep(sources.startNoise())
      .connect(new BiquadFilterNode(context, { type: "lowpass", frequency, Q: FLAT }))
      .connect(this.rush)
      .connect(this.air);
    this.air.connect(this.volume).connect(this.panner).connect(output);
  }

  play(engines: Engine[], speed: number, path: Path): void {
    const { design } = this;
    while (this.shafts.length < engines.length) this.shafts.push(this.buildShaft());
    for (const [i, tracks] of this.shafts.entries()) {
      const engine = engines[i];
      const level = engine ? levelOf(design, engine) / Math.sqrt(engines.length) : 0;
      for (const { layer, frequency, gain } of tracks) {
        this.steer(gain, layer.fired && !engine?.isFiring ? 0 : level);
        if (!engine) continue;
        const bend = path.doppler * (1 + design.loadPitch * engine.load) * (1 + MISMATCH * i);
        const cycles = (design.shaftRate * engine.rpm * bend * layer.rate) / layer.pulses.length;
        this.steer(frequency, Math.min(cycles, this.context.sampleRate / 2), design.lag);
      }
    }
    const load = Math.max(0, ...engines.map((engine) => engine.load));
    const highest = 0.45 * this.context.sampleRate;
    this.steer(this.exhaust.frequency, Math.min(MathUtils.lerp(...design.cutoff, load), highest));
    this.steer(this.rush.gain, rushOf(design, speed) * this.sources.makeUp(design.rush.frequency));
    this.steer(this.air.frequency, Math.min(path.cutoff, highest));
    this.steer(this.volume.gain, path.gain);
    this.steer(this.panner.pan, path.pan);
  }

  /** It fades out first. */
  dispose(): void {
    this.steer(this.volume.gain, 0);
    for (const source of this.playing) source.stop(this.context.currentTime + RELEASE);
    this.playing[0]?.addEventListener("ended", () => this.panner.disconnect());
  }

  private buildShaft(): Track[] {
    const { context, sources, design } = this;
    const cents = 1200 * Math.log2(1 + design.wobble);
    const wobble = this.keep(sources.startNoise(WOBBLE_RATE)).connect(new GainNode(context, { gain: cents }));
    const noise = this.keep(sources.startNoise());
    return design.layers.map((layer) => {
      const { wave, mean } = sources.train(layer);
      const pulses = this.keep(new OscillatorNode(context, { periodicWave: wave }));
      const mix = new GainNode(context, { gain: 0 });
      this.targets.set(mix.gain, 0);
      wobble.connect(pulses.detune);
      pulses.start();
      if (layer.tone) pulses.connect(new GainNode(context, { gain: layer.tone })).connect(mix);
      if (layer.noise) {
        // The pulses, with their mean put back, open a gate on a band of noise.
        const gate = new GainNode(context, { gain: mean });
        pulses.connect(gate.gain);
        const frequency = layer.noiseFrequency;
        const gain = (layer.noise * sources.makeUp((Math.PI / 2) * frequency)) / Math.hypot(1, mean);
        noise
          .connect(new BiquadFilterNode(context, { type: "bandpass", frequency }))
          .connect(gate)
          .connect(new GainNode(context, { gain }))
          .connect(mix);
      }
      mix.connect(this.exhaust);
      return { layer, frequency: pulses.frequency, gain: mix.gain };
    });
  }

  private keep<Source extends AudioScheduledSourceNode>(source: Source): Source {
    this.playing.push(source);
    return source;
  }

  /** A first value holds at once, and later ones are glided to, so that nothing clicks. */
  private steer(parameter: AudioParam, value: number, lag = GAIN_LAG): void {
    const last = this.targets.get(parameter);
    if (!Number.isFinite(value) || (last !== undefined && Math.abs(value - last) <= 0.001 * Math.abs(last)))
      return;
    this.targets.set(parameter, value);
    if (last === undefined) parameter.value = value;
    else parameter.setTargetAtTime(value, this.context.currentTime, lag);
  }
}

/** Roughly the RMS of a vehicle, from close by. */
export function loudnessOf(design: SoundDesign, engines: Engine[], speed: number): number {
  return Math.hypot(Math.max(0, ...engines.map((engine) => levelOf(design, engine))), rushOf(design, speed));
}

function levelOf({ level, unloaded }: SoundDesign, { rpm, load }: Engine): number {
  const turning = Math.min(rpm / FAINT_RPM, 1) * MathUtils.lerp(0.6, 1, Math.min(rpm / LOUD_RPM, 1));
  return level * turning * MathUtils.lerp(unloaded, 1, load);
}

function rushOf({ rush }: SoundDesign, speed: number): number {
  return rush.level * Math.min(speed / rush.speed, 1.5) ** 1.5;
}
