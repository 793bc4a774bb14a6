import { BufferAttribute, BufferGeometry, Mesh, ShaderMaterial } from "three";
import type { AutopilotOptions, DirectionsHandle } from "../api/view";
import type { Input } from "../input/input";
import { kindOf, restartOf } from "../kinds/registry";
import type { Annotations } from "../map/annotations";
import { MarkerLayer } from "../map/markers";
import type { Navigation } from "../navigation/navigation";
import type { SceneView } from "../scene/scene-view";
import type { Status, Waypoint } from "../service/types";
import { importBundle } from "./bundles";
import type { ViewContext } from "./context";
import type { Events } from "./events";
import type { Player } from "./player";
import type { Preferences } from "./preferences";

const NO_GOAL = "Choose a goal first: search for it, or click the ground or the map.";

export interface GuidanceParts {
  scene: SceneView;
  player: Player;
  preferences: Preferences;
  events: Events;
  input: Input;
  annotations: Annotations;
  /** What the card goes into. */
  notices: HTMLElement;
  report(error: Error): void;
  racing(): { isOffered: boolean; pickDirections(): void };
}

/** Directions and the autopilot. The code that plans and draws a trip is fetched when there first is one. */
export class Guidance {
  private navigation: Navigation | undefined;
  private loading: Promise<Navigation> | undefined;
  private seen = { vehicle: "", itinerary: "", autopilot: "" };

  readonly directions: DirectionsHandle = {
    show: async (goal, options) => (await this.load()).show(goal, options),
    current: () => this.navigation?.current ?? null,
    engage: async () => {
      const navigation = await this.loading;
      if (navigation?.current) return navigation.engage();
      this.parts.report(new Error(NO_GOAL));
      throw new Error(NO_GOAL);
    },
    clear: async () => (await this.loading)?.clear(),
  };

  constructor(
    private readonly context: ViewContext,
    private readonly parts: GuidanceParts,
  ) {
    parts.events.on("status", () => this.notice());
  }

  get isComplete(): boolean {
    return this.navigation?.isComplete ?? !this.loading;
  }

  follow(waypoints: Waypoint[], { land, vehicle }: AutopilotOptions = {}): Promise<Status> {
    if (vehicle !== undefined) return this.routes.send("PUT", routeOf(vehicle), { waypoints, land });
    return this.parts.input.handOver(() => this.parts.player.setAutopilot({ waypoints, land }));
  }

  disengage(vehicle?: string): Promise<Status> {
    if (vehicle !== undefined) return this.routes.send("DELETE", routeOf(vehicle), {});
    return this.parts.player.setAutopilot();
  }

  /** What the key and the button do. A refusal has been shown by the time that it is caught here. */
  toggle(): void {
    const { player } = this.parts;
    if (player.isBusy) return;
    (player.status.autopilot ? this.disengage() : this.directions.engage()).catch(() => {});
  }

  update(elapsed: number): void {
    this.navigation?.update(elapsed);
  }

  dispose(): void {
    this.navigation?.dispose();
  }

  private get routes() {
    return this.context.service.under(`api/views/${this.context.id}`);
  }

  /** Whoever has engaged the autopilot, its trip is shown. */
  private notice(): void {
    const { status, cuts, itinerary } = this.parts.scene.state;
    const { autopilot = null } = status;
    const [before, vehicle] = [this.seen, `${cuts} ${status.id}`];
    this.seen = {
      vehicle,
      itinerary: itinerary === undefined ? "" : `${vehicle} ${itinerary}`,
      autopilot: autopilot ? `${autopilot.state} ${autopilot.problem}` : "",
    };
    this.navigation?.follow();
    if (this.seen.itinerary && this.seen.itinerary !== before.itinerary) {
      const isUnderWay = vehicle !== before.vehicle;
      this.load().then(
        (navigation) => navigation.adopt(isUnderWay),
        () => {},
      );
    }
    if (this.seen.autopilot !== before.autopilot) this.parts.events.emit("autopilot", autopilot);
  }

  private load(): Promise<Navigation> {
    this.loading ??= this.fetchNavigation().catch((error: Error) => {
      this.loading = undefined;
      this.parts.report(error);
      throw error;
    });
    return this.loading;
  }

  private async fetchNavigation(): Promise<Navigation> {
    const { service, stage, hasPanels } = this.context;
    const { scene, player, preferences, events, annotations, notices } = this.parts;
    const module = await importBundle<typeof import("../navigation/navigation")>(
      this.context,
      "navigation",
      "directions",
    );
    const { viewport, minimap, markers } = annotations;
    const pins = new MarkerLayer(scene.scenery.tileset, viewport, () => {});
    pins.layer.inert = true;
    markers.layer.after(pins.layer);
    this.navigation = new module.Navigation({
      three: { BufferAttribute, BufferGeometry, Mesh, ShaderMaterial },
      ...{ service, stage, scene, viewport, minimap, pins, kindOf },
      routes: this.routes,
      notices: hasPanels ? notices : undefined,
      units: () => preferences.current.units,
      leftVehicle: () => player.left,
      start: (mode, from) => player.setMode(mode, "kind" in from ? restartOf(from) : from),
      follow: (waypoints, land) => this.follow(waypoints, { land }),
      disengage: () => this.disengage(),
      mayRace: () => this.parts.racing().isOffered,
      onRace: () => this.parts.racing().pickDirections(),
      onToggle: () => this.toggle(),
      onChange: (directions) => events.emit("directions", directions),
      onProblem: (text) => events.emit("message", { text }),
    });
    return this.navigation;
  }
}

function routeOf(vehicle: string): string {
  return `vehicles/${encodeURIComponent(vehicle)}/autopilot`;
}
