import type { SoundLayer } from "../service/types";

// Long enough that nobody hears it repeat.
const NOISE_SECONDS = 4;
// A train is cut off at this many harmonics of the frequency above which its pulses have little energy.
const HARMONICS = 12;

/** A cycle of pulses, without its mean and with an RMS of 1. */
export interface PulseTrain {
  wave: PeriodicWave;
  mean: number;
}

/** The raw material of all voices, each piece made once. */
export class Sources {
  /** White, with an RMS of 1. */
  private readonly noise: AudioBuffer;
  private readonly trains = new WeakMap<SoundLayer, PulseTrain>();

  constructor(readonly context: BaseAudioContext) {
    const { sampleRate } = context;
    this.noise = new AudioBuffer({ sampleRate, length: NOISE_SECONDS * sampleRate });
    const samples = this.noise.getChannelData(0);
    for (let i = 0; i < samples.length; i++) samples[i] = Math.sqrt(3) * (2 * Math.random() - 1);
  }

  /** Playing, from a point of its own. `rate` is how many values it takes a second. */
  startNoise(rate = this.context.sampleRate): AudioBufferSourceNode {
    const playbackRate = rate / this.context.sampleRate;
    const node = new AudioBufferSourceNode(this.context, { buffer: this.noise, loop: true, playbackRate });
    node.start(0, Math.random() * NOISE_SECONDS);
    return node;
  }

  /** The gain that brings the noise back to an RMS of 1 after a filter that passes so many hertz. */
  makeUp(bandwidth: number): number {
    return Math.sqrt(this.context.sampleRate / 2 / bandwidth);
  }

  train(layer: SoundLayer): PulseTrain {
    const train = this.trains.get(layer) ?? this.buildTrain(layer);
    this.trains.set(layer, train);
    return train;
  }

  /** The Fourier series of pulses t·exp(−t/τ), each of which has the spectrum 1 / (1 + iωτ)². */
  private buildTrain({ pulses, width }: SoundLayer): PulseTrain {
    const count = Math.ceil(pulses.length * Math.max(HARMONICS / (2 * Math.PI * width), 2)) + 1;
    const [real, imag] = [new Float32Array(count), new Float32Array(count)];
    let power = 0;
    for (let k = 1; k < count; k++) {
      const step = (2 * Math.PI * k) / pulses.length;
      const [size, lag] = [2 / (1 + (step * width) ** 2), 2 * Math.atan(step * width)];
      const sum = (part: (angle: number) => number) =>
        pulses.reduce((total, strength, i) => total + size * strength * part(step * i + lag), 0);
      const [cosine, sine] = [sum(Math.cos), sum(Math.sin)];
      [real[k], imag[k]] = [cosine, sine];
      power += (cosine ** 2 + sine ** 2) / 2;
    }
    const scaled = (value: number) => value / Math.sqrt(power);
    const options = { real: real.map(scaled), imag: imag.map(scaled), disableNormalization: true };
    return { wave: new PeriodicWave(this.context, options), mean: scaled(pulses.reduce((a, b) => a + b)) };
  }
}
