import type { Position } from "../service/types";
import type { CardContent, Offer } from "./card";
import type { Draft, RaceHost } from "./host";
import { Plot, RACE_COLOUR } from "./plot";

const MODES = [
  ["drive", "Car"],
  ["fly", "Aircraft"],
  ["boat", "Boat"],
] as const;

/** The points of a race, while they are picked in the picture or on the minimap. */
export class Picker {
  plot = new Plot([], []);
  private isLap = false;
  private mode: Draft["mode"];

  constructor(
    private readonly host: RaceHost,
    private readonly draft: Draft,
    private readonly onEnd: () => void,
  ) {
    this.mode = draft.mode ?? "drive";
    this.show();
  }

  add({ latitude, longitude }: Position): void {
    this.draft.waypoints.push({ latitude, longitude });
    this.show();
  }

  content(hasRace: boolean): CardContent {
    const count = this.draft.waypoints.length;
    const change = (act: () => unknown) => () => {
      act();
      this.show();
    };
    const offers: Offer[] = [
      ...MODES.map(([mode, label]) => ({
        label,
        isPressed: mode === this.mode,
        act: change(() => Object.assign(this, { mode })),
      })),
      {
        label: "Round trip",
        isPressed: this.isLap,
        act: change(() => Object.assign(this, { isLap: !this.isLap })),
      },
      { label: "Undo", act: change(() => this.undo()) },
      { label: "Cancel", act: () => this.end() },
      ...(count > 1 ? [{ label: "Set up the race", isMain: true, act: () => this.finish() }] : []),
    ];
    return {
      mood: "picking",
      headline: "New race",
      detail: `${count} ${count === 1 ? "point" : "points"}. Click the ground or the map for more.`,
      note: hasRace ? "It replaces the present race and its results." : "",
      offers,
    };
  }

  private get waypoints(): Draft["waypoints"] {
    const { waypoints } = this.draft;
    return this.isLap ? [...waypoints, ...waypoints.slice(0, 1)] : waypoints;
  }

  private undo(): void {
    this.draft.waypoints.pop();
    // It was the way that the player faced at the first point.
    if (!this.draft.waypoints.length) this.draft.heading = undefined;
  }

  private show(): void {
    const { handle } = this.host.pins;
    handle.clear();
    for (const [i, { latitude, longitude }] of this.draft.waypoints.entries())
      handle.add({ latitude, longitude, label: i ? String(i) : "Start", color: RACE_COLOUR });
    this.plot = new Plot(this.waypoints, this.waypoints);
  }

  private async finish(): Promise<void> {
    const { mode, draft } = this;
    // The type, the heading and the heights were those of the mode that it began with.
    const [waypoints, options] =
      mode === draft.mode
        ? [this.waypoints, { vehicle: draft.vehicle, heading: draft.heading }]
        : [this.waypoints.map(({ latitude, longitude }) => ({ latitude, longitude })), {}];
    await this.host.race.set(waypoints, { mode, ...options });
    this.end();
    this.host.onSet();
  }

  private end(): void {
    this.host.pins.handle.clear();
    this.onEnd();
  }
}
