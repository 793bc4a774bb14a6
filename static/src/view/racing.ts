import { BufferAttribute, BufferGeometry, Mesh, ShaderMaterial } from "three";
import type { RaceHandle } from "../api/view";
import { kindOf, vehicleOf } from "../kinds/registry";
import { MarkerLayer } from "../map/markers";
import type { Draft } from "../race/host";
import type { RaceView } from "../race/race";
import type { Position, RaceStatus, Status } from "../service/types";
import { importBundle } from "./bundles";
import type { ViewContext } from "./context";
import type { Guidance, GuidanceParts } from "./guidance";

const MAKER = "player";

/** The world's race. The code that shows it is fetched when there first is one. */
export class Racing {
  private status: RaceStatus | null = null;
  private view: RaceView | undefined;
  private loading: Promise<RaceView> | undefined;

  readonly handle: RaceHandle = {
    set: (waypoints, options) => this.routes.send("PUT", "race", { ...options, waypoints }),
    remove: () => this.routes.delete("race"),
    enter: (vehicle) => this.parts.player.change("race/entry", () => ({ vehicle })),
    withdraw: () => this.routes.send("DELETE", "race/entry", {}),
    start: (countdown) => this.routes.send("POST", "race/start", { countdown }),
    current: () => this.status,
    status: () => this.routes.get("race"),
    course: () => this.routes.get("race/course"),
    results: () => this.routes.get("race/results"),
    ghost: () => this.routes.get("race/ghost"),
  };

  constructor(
    private readonly context: ViewContext,
    private readonly parts: Omit<GuidanceParts, "input" | "racing">,
    private readonly guidance: Guidance,
  ) {
    // A new stream says nothing of a race that was removed while there was none.
    parts.events.on("connection", (connection) => {
      if (connection === "open" && this.status) this.handle.status().catch(() => this.receive(null));
    });
  }

  get isComplete(): boolean {
    return this.view?.isComplete ?? !this.loading;
  }

  /** Whether this player may set one up. */
  get isOffered(): boolean {
    return this.status?.mayChange ?? this.context.world.player === MAKER;
  }

  receive(status: RaceStatus | null): void {
    this.status = status;
    if (this.view) this.view.receive(status);
    else if (status) this.load().catch(() => {});
    this.parts.events.emit("race", status);
  }

  /** Begin to pick a race: from the player's vehicle to a point, or in orbit from that point. */
  pickAt(point: Position): void {
    const { status } = this.parts.player;
    this.pick(status.seat ? draftFrom(status, [point]) : { mode: "drive", waypoints: [point] });
  }

  /** Begin with the present directions. */
  pickDirections(): void {
    const [directions, { player }] = [this.guidance.directions.current(), this.parts];
    if (!directions) return;
    const points = directions.waypoints.map(({ latitude, longitude }) => ({ latitude, longitude }));
    const [longitude, latitude] = directions.route?.geometry.coordinates[0] ?? [];
    const vehicle = player.status.seat ? player.status : player.left;
    const mode = directions.mode === "walk" ? "drive" : directions.mode;
    if (vehicle && (vehicle === player.status || mode === "fly")) this.pick(draftFrom(vehicle, points));
    else if (latitude !== undefined && longitude !== undefined)
      this.pick({ mode, waypoints: [{ latitude, longitude }, ...points] });
  }

  /** While a race is being picked, a click adds a point to it and does nothing else. */
  takeClick(point: () => Position | undefined): boolean {
    const picker = this.view?.picker;
    const position = picker && point();
    if (position) picker.add(position);
    return Boolean(picker);
  }

  prepare(): void {
    this.view?.prepare();
  }

  update(elapsed: number): void {
    this.view?.update(elapsed);
  }

  dispose(): void {
    this.view?.dispose();
  }

  private get routes() {
    return this.context.service.under(`api/views/${this.context.id}`);
  }

  private pick(draft: Draft): void {
    this.load().then(
      (view) => view.pick(draft),
      () => {},
    );
  }

  private load(): Promise<RaceView> {
    this.loading ??= this.fetchView().catch((error: Error) => {
      this.loading = undefined;
      this.parts.report(error);
      throw error;
    });
    return this.loading;
  }

  private async fetchView(): Promise<RaceView> {
    const { stage, hasPanels, world } = this.context;
    const { scene, preferences, annotations, notices, report } = this.parts;
    const module = await importBundle<typeof import("../race/race")>(this.context, "race", "races");
    const { viewport, minimap, markers } = annotations;
    const pins = new MarkerLayer(scene.scenery.tileset, viewport, () => {});
    pins.layer.inert = true;
    markers.layer.after(pins.layer);
    this.view = new module.RaceView({
      three: { BufferAttribute, BufferGeometry, Mesh, ShaderMaterial },
      ...{ stage, scene, viewport, minimap, pins },
      player: world.player,
      race: this.handle,
      types: world.types,
      notices: hasPanels ? notices : undefined,
      units: () => preferences.current.units,
      onSet: () => this.guidance.directions.clear().catch(() => {}),
      onProblem: report,
    });
    this.view.receive(this.status);
    return this.view;
  }
}

function draftFrom(status: Status, points: Position[]): Draft {
  const { latitude, longitude, altitude, heading } = status;
  const mode = kindOf(status).mode as Draft["mode"];
  const first = mode === "drive" ? { latitude, longitude, altitude } : { latitude, longitude };
  return { mode, heading, vehicle: vehicleOf(status), waypoints: [first, ...points] };
}
