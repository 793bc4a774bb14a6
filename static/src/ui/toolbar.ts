import { button, element } from "../core/dom";
import { type IconName, icon } from "./icons";

export interface ToolbarListener {
  onPause(): void;
  onMute(): void;
}

/** Pause, mute, and the buttons of the dialogs, of which one is open at a time. */
export class Toolbar {
  readonly bar = element("div", { class: "toolbar panel", role: "group", "aria-label": "View" });
  readonly pause: HTMLButtonElement;
  private readonly mute: HTMLButtonElement;
  private readonly openers = new Map<HTMLElement, HTMLButtonElement>();

  constructor(
    dialogs: Record<"players" | "save" | "settings" | "help", HTMLElement>,
    listener: ToolbarListener,
    private readonly onOpen: () => void,
  ) {
    this.pause = this.add("Pause", "pause", listener.onPause);
    this.mute = this.add("Mute", "sound", listener.onMute);
    this.mute.className = "mute";
    const labels = { players: "Invite", save: "Save and load", settings: "Settings", help: "Help" };
    for (const name of ["players", "save", "settings", "help"] as const) {
      const opener = this.add(labels[name], name, () => this.toggle(dialogs[name]));
      opener.dataset.opens = name;
      this.openers.set(dialogs[name], opener);
    }
    this.toggle(undefined);
    this.showPaused(false);
  }

  get hasOpenDialog(): boolean {
    return [...this.openers.keys()].some(({ hidden }) => !hidden);
  }

  openerOf(dialog: HTMLElement): HTMLButtonElement {
    return this.openers.get(dialog) as HTMLButtonElement;
  }

  /** Any other is closed. */
  toggle(dialog: HTMLElement | undefined): void {
    for (const [own, opener] of this.openers) {
      own.hidden = own !== dialog || !own.hidden;
      opener.ariaExpanded = String(!own.hidden);
    }
    if (this.hasOpenDialog) this.onOpen();
  }

  showPaused(isPaused: boolean): void {
    this.pause.ariaPressed = String(isPaused);
    this.pause.replaceChildren(icon(isPaused ? "play" : "pause"));
  }

  showMuted(isMuted: boolean): void {
    this.mute.ariaPressed = String(isMuted);
    this.mute.replaceChildren(icon(isMuted ? "muted" : "sound"));
  }

  private add(label: string, image: IconName, onClick: () => void): HTMLButtonElement {
    return this.bar.appendChild(button({ "aria-label": label, title: label }, onClick, icon(image)));
  }
}
