import { MathUtils } from "three";
import { element, setHidden, setText } from "../core/dom";
import type { Tape } from "../service/types";

const MESSAGE_MILLISECONDS = 8000;
const INFO_MILLISECONDS = 6000;
const TAPE_NOTES = {
  recording: "Recording",
  full: "The recording is full: stop and save it",
  replaying: "Replay: steer to take over",
};

/** Messages that pass, faults that stay until they are over, and the progress of the terrain. */
export class Notices {
  private readonly message = alertBox();
  private readonly info = element("div", { class: "info panel", role: "status", hidden: "" });
  private readonly faults = { connection: alertBox(), graphics: alertBox() };
  private readonly paused = element("div", { class: "paused panel", role: "status", hidden: "" });
  private readonly tape = element("div", { class: "paused panel", role: "status", hidden: "" });
  readonly panel = element(
    "div",
    { class: "notices" },
    ...Object.values(this.faults),
    this.message,
    this.info,
    this.paused,
    this.tape,
  );
  private readonly progressBar = element("progress", { "aria-label": "Terrain loaded" });
  private readonly progressText = element("span");
  readonly progress = element("div", { class: "loading panel" }, this.progressText, this.progressBar);
  private arrivalsAtRest = 0;
  private timer = 0;

  /** Of what went wrong. */
  showMessage(text: string, milliseconds = MESSAGE_MILLISECONDS): void {
    this.showPassing(this.message, text, milliseconds);
  }

  /** Of what has happened as it should. */
  showInfo(text: string, milliseconds = INFO_MILLISECONDS): void {
    this.showPassing(this.info, text, milliseconds);
  }

  showFault(subject: keyof Notices["faults"], text: string): void {
    setText(this.faults[subject], text);
  }

  showPaused(isPaused: boolean): void {
    setText(this.paused, isPaused ? "Paused" : "");
  }

  showTape(tape: Tape): void {
    setText(this.tape, tape ? TAPE_NOTES[tape] : "");
  }

  showProgress(arrivals: number, pending: number, note: string | undefined): void {
    if (!pending) this.arrivalsAtRest = arrivals;
    setHidden(this.progress, !pending && !note);
    if (this.progress.hidden) return;
    const done = arrivals - this.arrivalsAtRest;
    const share = MathUtils.clamp(done / (done + pending) || 0, 0.03, 1);
    if (this.progressBar.value !== share) this.progressBar.value = share;
    setText(this.progressText, note ?? "Loading terrain");
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  /** One at a time. */
  private showPassing(box: HTMLElement, text: string, milliseconds: number): void {
    clearTimeout(this.timer);
    for (const each of [this.message, this.info]) setText(each, each === box ? text : "");
    if (text) this.timer = setTimeout(() => setText(box, ""), milliseconds);
  }
}

function alertBox(): HTMLElement {
  return element("div", { class: "message panel", role: "alert", hidden: "" });
}
