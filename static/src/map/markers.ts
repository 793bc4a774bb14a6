import type { Vector3 } from "three";
import type { Marker, MarkerOptions, Markers } from "../api/view";
import { checkNumber, given } from "../core/checks";
import { element } from "../core/dom";
import { earthPoint } from "../core/ellipsoid";
import type { Tileset } from "../tiles/tileset";
import { FrameTask } from "./frame-task";
import { heightAt, isInSight } from "./relief";
import type { Viewport } from "./viewport";

export const MARKER_COLOUR = "#ff5d47";
const REST_MILLISECONDS = 250;

interface Pin {
  marker: Marker;
  button: HTMLButtonElement;
  /** Earth-centred, once the ground there is known. */
  point?: Vector3;
}

/** A host's pins. One that is behind the land shows faintly. */
export class MarkerLayer {
  readonly layer = element("div", { class: "markers" });
  /** Rises with each change. */
  version = 0;
  private readonly pins = new Map<string, Pin>();
  private readonly task = new FrameTask();
  private checkedFor = { ground: "", camera: -1, at: 0 };
  private pinnedFor = -1;

  readonly handle: Markers = {
    add: (options) => this.put({ ...options, id: `marker-${this.version + 1}` }),
    change: (id, changes) => void this.put({ ...this.pinOf(id).marker, ...given(changes), id }),
    list: () => [...this.pins.values()].map(({ marker }) => ({ ...marker })),
    remove: (id) => {
      this.pinOf(id).button.remove();
      this.pins.delete(id);
      this.version++;
    },
    clear: () => {
      for (const id of this.pins.keys()) this.handle.remove(id);
    },
  };

  constructor(
    private readonly tileset: Tileset,
    private readonly viewport: Viewport,
    private readonly onClick: (marker: Marker) => void,
  ) {}

  get isPending(): boolean {
    return this.pins.size > 0 && this.checkedFor.ground !== this.ground;
  }

  update(elapsed: number): void {
    const { viewport, checkedFor } = this;
    if (!this.pins.size) return;
    const isStale = checkedFor.camera !== viewport.version || checkedFor.ground !== this.ground;
    if (isStale && !this.task.isBusy && performance.now() - checkedFor.at > REST_MILLISECONDS)
      this.task.begin(this.checkVisibility());
    this.task.advance(elapsed, this.viewport.isAtRest);
    if (this.pinnedFor === viewport.version) return;
    this.pinnedFor = viewport.version;
    for (const { button, point } of this.pins.values()) if (point) viewport.pin(button, point);
  }

  private get ground(): string {
    return `${this.tileset.arrivals} ${this.version}`;
  }

  private pinOf(id: string): Pin {
    const pin = this.pins.get(id);
    if (!pin) throw new Error(`no marker has the id '${id}'`);
    return pin;
  }

  private put(marker: Marker): string {
    check(marker);
    const pin = this.pins.get(marker.id) ?? {
      marker,
      button: element("button", { type: "button", class: "marker", hidden: "" }),
    };
    const label = String(marker.label ?? "");
    pin.marker = marker;
    pin.button.replaceChildren(
      element("span", {}, ...(label ? [element("b", {}, label)] : []), element("i")),
    );
    pin.button.ariaLabel = label || "Marker";
    pin.button.style.setProperty("--pin", marker.color ?? MARKER_COLOUR);
    pin.button.onclick = () => this.onClick({ ...marker });
    if (!pin.button.parentNode) this.layer.append(pin.button);
    this.pins.set(marker.id, pin);
    // At once, so that one that a host moves each frame moves smoothly.
    this.place(pin);
    this.version++;
    return marker.id;
  }

  private place(pin: Pin): number | undefined {
    const altitude = pin.marker.altitude ?? heightAt(this.tileset, pin.marker);
    pin.point = altitude === undefined ? undefined : earthPoint(pin.marker, altitude);
    if (pin.button.hidden !== !pin.point) pin.button.hidden = !pin.point;
    if (pin.point) this.viewport.pin(pin.button, pin.point);
    return altitude;
  }

  private *checkVisibility(): Generator<void> {
    const [ground, camera] = [this.ground, this.viewport.version];
    for (const pin of this.pins.values()) {
      yield;
      const altitude = this.place(pin);
      const [x = -1, y = -1] = (pin.point && this.viewport.project(pin.point)) ?? [];
      const isInPicture = x >= 0 && y >= 0 && x <= this.viewport.width && y <= this.viewport.height;
      // Tab should not stop at what cannot be seen.
      pin.button.tabIndex = isInPicture ? 0 : -1;
      if (altitude === undefined || !isInPicture) continue;
      pin.button.classList.toggle(
        "behind",
        !(yield* isInSight(this.tileset, this.viewport.eye, { ...pin.marker, altitude })),
      );
    }
    this.checkedFor = { ground, camera, at: performance.now() };
  }
}

function check({ latitude, longitude, altitude, color }: MarkerOptions): void {
  checkNumber("latitude", latitude, -90, 90);
  checkNumber("longitude", longitude, -180, 180);
  if (altitude !== undefined) checkNumber("altitude", altitude, -12_000, 100_000);
  if (color !== undefined && !CSS.supports("color", color))
    throw new Error(`color: should be a CSS colour, not '${color}'`);
}
