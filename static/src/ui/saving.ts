import type { Saves } from "../api/view";
import { button, dialog, element, lock, setText } from "../core/dom";
import type { Tape } from "../service/types";
import { row } from "./settings";

export interface SavingListener {
  saves: Saves;
  /** Something has been saved or loaded, or has failed with an error. */
  onSaving(error?: Error): void;
}

const TRACKS = { gpx: "GPX", geojson: "GeoJSON", csv: "CSV" } as const;
// A browser needs the address only until the download has begun.
const DOWNLOAD_MILLISECONDS = 30_000;

/** The dialog that saves and loads a view, records it, and exports its track. */
export class SavingDialog {
  readonly dialog = dialog("saving", "Save and load");
  private readonly record: HTMLButtonElement;
  private readonly load: HTMLButtonElement;
  private readonly note = element("p", { class: "note", hidden: "" });
  private isRecording = false;

  constructor(
    private readonly placeName: string,
    private readonly listener: SavingListener,
  ) {
    const { saves } = listener;
    const picker = element("input", { type: "file", accept: ".json,application/json", hidden: "" });
    picker.onchange = () => {
      const [file] = picker.files ?? [];
      // So that the same file can be picked again.
      picker.value = "";
      if (file) this.attempt(() => saves.load(file));
    };
    const saver = (label: string, name: string, contents: () => Promise<object | string>) =>
      button({}, () => this.attempt(async () => this.download(name, await contents())), label);
    const toggleRecording = async () =>
      this.isRecording
        ? this.download("recording.json", await saves.stopRecording())
        : saves.startRecording();
    this.record = button({}, () => this.attempt(toggleRecording));
    this.load = button({}, () => picker.click(), "A moment, recording or stamps…");
    const tracks = Object.entries(TRACKS).map(([format, label]) =>
      saver(label, `track.${format}`, () => saves.track(format as keyof typeof TRACKS)),
    );
    this.dialog.append(
      group(
        "Save",
        saver("This moment", "snapshot.json", saves.snapshot),
        saver("The stamps", "stamps.json", saves.stamps),
      ),
      group("Record", this.record),
      group("Load", this.load),
      group("Track", ...tracks),
      picker,
      this.note,
    );
    this.showTape(null);
  }

  showTape(tape: Tape): void {
    this.isRecording = tape === "recording" || tape === "full";
    this.record.textContent = this.isRecording ? "Stop and save" : "Start recording";
  }

  /** In a shared world. With a reason, loading is disabled too. */
  lock(reason: string): void {
    const unrecorded = "A shared world cannot be recorded or replayed.";
    lock([this.record], unrecorded);
    lock([this.load], reason);
    setText(this.note, `${unrecorded} ${reason || "A moment that you load is restored for all players."}`);
  }

  private attempt(act: () => Promise<unknown>): void {
    // The service names the field at fault first, which says nothing to someone who picked a file.
    const refuse = ({ message }: Error) => this.listener.onSaving(new Error(message.replace(/^\w+: /, "")));
    act().then(() => this.listener.onSaving(), refuse);
  }

  private download(name: string, contents: object | string): void {
    const href = URL.createObjectURL(
      new Blob([typeof contents === "string" ? contents : JSON.stringify(contents)]),
    );
    element("a", { href, download: `${this.placeName} ${name}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLISECONDS);
  }
}

function group(label: string, ...buttons: HTMLElement[]): HTMLElement {
  return row(label, element("div", { class: "acts", role: "group", "aria-label": label }, ...buttons));
}
