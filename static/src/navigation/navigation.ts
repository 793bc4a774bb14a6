// The entry of the bundle that is fetched when a first trip is shown.
import type { Directions, DirectionsOptions } from "../api/view";
import { checkChoice, checkNumber } from "../core/checks";
import type { Itinerary, Position, Route, Status, Waypoint } from "../service/types";
import { Card } from "./card";
import { metresBetween } from "./course";
import type { NavigationHost } from "./host";
import { Ribbon } from "./ribbon";
import { GOAL_COLOUR, Trace } from "./trace";
import { stillAhead, type Traveller, Trip } from "./trip";
import { wordingOf } from "./words";

// Figures that change faster than this cannot be read.
const READING_MILLISECONDS = 200;
// In metres. An orbit that is farther than this from the vehicle that was left has gone to another place.
const SAME_PLACE = 20_000;

/** The player's trip, and all that shows it. */
export class Navigation {
  private trip: Trip | undefined;
  private trace: Trace | undefined;
  private readonly ribbon: Ribbon;
  private readonly card: Card | undefined;
  /** Who travels: the player, or for an orbit the vehicle that was left, or else the point looked at. */
  private origin: Status | Position;
  /** Rises with each new goal, so that a late answer about an earlier one is dropped. */
  private asked = 0;
  private requests = 0;
  private readAt = 0;

  constructor(private readonly host: NavigationHost) {
    this.origin = host.scene.subject;
    this.ribbon = new Ribbon(host);
    const ignore = () => {};
    this.card =
      host.notices &&
      new Card(host.notices, {
        onAutopilot: host.onToggle,
        onRace: host.onRace,
        onLand: () => this.toggleLanding().catch(ignore),
        onClear: () => this.clear().catch(ignore),
      });
  }

  get current(): Directions | null {
    return this.trip?.directions ?? null;
  }

  get isComplete(): boolean {
    return !(this.current?.state === "planning" || this.ribbon.isPending);
  }

  async show(
    goal: Waypoint | Waypoint[],
    { label = "", land = false }: DirectionsOptions = {},
  ): Promise<Directions> {
    const waypoints = [goal].flat().map((waypoint) => ({ ...waypoint }));
    if (!waypoints.length) throw new Error("goal: should be a position, or a list of at least one");
    for (const { latitude, longitude } of waypoints) {
      checkNumber("latitude", latitude, -90, 90);
      checkNumber("longitude", longitude, -180, 180);
    }
    checkChoice("land", land, [true, false]);
    if (this.isEngaged) await this.handOver(waypoints, land);
    const trip = this.begin(waypoints, String(label), land);
    await trip.replan();
    const { problem } = trip.directions;
    if (problem === null) return trip.directions;
    this.host.onProblem(problem);
    throw new Error(problem);
  }

  /** Show where the autopilot is going. One that `isUnderWay` may have passed some of its waypoints. */
  async adopt(isUnderWay: boolean): Promise<void> {
    const asked = ++this.asked;
    // It may have been switched off meanwhile.
    const itinerary = await this.host.routes.get<Itinerary>("autopilot").catch(() => undefined);
    const { status } = this;
    if (!(itinerary && status.autopilot) || asked !== this.asked) return;
    const { waypoints, land = false } = itinerary;
    const [shown, goal] = [this.current, waypoints.at(-1) as Waypoint];
    const isSameGoal = shown && metresBetween(shown.waypoints.at(-1) as Waypoint, goal) < 1;
    const ahead = isUnderWay ? stillAhead(waypoints, status, status.autopilot.remaining) : waypoints;
    await this.begin(ahead, isSameGoal ? shown.label : "", land, isSameGoal ? this.trip : undefined).replan();
  }

  async engage(): Promise<Status> {
    const { waypoints, land, mode } = this.current as Directions;
    if (!this.status.kind) await this.host.start(mode, this.origin);
    return this.handOver(waypoints, land);
  }

  async clear(): Promise<void> {
    const isEngaged = this.isEngaged || this.requests > 0;
    this.forget();
    if (isEngaged) await this.host.disengage();
  }

  /** Call with each new status. They come also while the page is hidden and draws no frames. */
  follow(): void {
    if (this.status.kind) this.origin = this.status;
    this.trip?.follow(this.traveller);
    if (this.trip?.isOver) this.forget();
  }

  /** Call each frame. */
  update(elapsed: number): void {
    const { host, trip } = this;
    const course = trip?.hasArrived ? undefined : trip?.plan?.course;
    this.ribbon.update(elapsed, course, this.traveller.mode, trip?.along ?? 0);
    host.pins.update(elapsed);
    if (!trip) return;
    if (!this.trace || this.trace.course !== course)
      host.minimap.overlay = this.trace = new Trace(course, trip.directions.waypoints.at(-1) as Waypoint);
    this.trace.along = trip.along;
    if (performance.now() - this.readAt > READING_MILLISECONDS) this.write();
  }

  dispose(): void {
    this.asked++;
    this.trip?.dispose();
    this.ribbon.dispose();
  }

  private get status(): Status {
    return this.host.scene.state.status;
  }

  private get isEngaged(): boolean {
    return Boolean(this.status.autopilot && this.status.steers);
  }

  private get traveller(): Traveller {
    const { latitude, longitude } = this.origin;
    if (!("kind" in this.origin)) return { latitude, longitude, mode: "drive" };
    const { seat, type, heading, altitude, speed } = this.origin;
    const mode = this.host.kindOf(this.origin).mode as Traveller["mode"];
    const vehicle = (seat && type) || undefined;
    return { latitude, longitude, mode, vehicle, heading, altitude, speed, autopilot: this.status.autopilot };
  }

  /** The line of the trip that is `replaced` stays until the new one is there. */
  private begin(waypoints: Waypoint[], label: string, land: boolean, replaced?: Trip): Trip {
    const { host, status } = this;
    const [left, { latitude, longitude }] = [host.leftVehicle(), host.scene.subject];
    const isByIt = left && metresBetween(left, { latitude, longitude }) < SAME_PLACE;
    this.origin = status.kind ? status : isByIt ? left : { latitude, longitude };
    this.asked++;
    this.trip?.dispose();
    const trip = new Trip(waypoints, label, land, this.traveller, {
      findRoute: (traveller, points) => this.findRoute(traveller, points),
      onChange: () => {
        this.write();
        host.onChange(this.current);
      },
    });
    if (replaced) trip.borrowPlan(replaced);
    [this.trip, this.trace] = [trip, undefined];
    const goal = waypoints.at(-1) as Waypoint;
    host.pins.handle.clear();
    host.pins.handle.add({ latitude: goal.latitude, longitude: goal.longitude, label, color: GOAL_COLOUR });
    return trip;
  }

  private forget(): void {
    this.asked++;
    if (!this.trip) return;
    this.trip.dispose();
    this.trip = this.trace = this.host.minimap.overlay = undefined;
    this.host.pins.handle.clear();
    this.card?.hide();
    this.host.onChange(null);
  }

  private findRoute(traveller: Traveller, waypoints: Waypoint[]): Promise<Route> {
    const { mode, vehicle, altitude } = traveller;
    const heading = mode === "drive" ? traveller.heading : undefined;
    const points = [traveller, ...waypoints].map(({ latitude, longitude }) => [latitude, longitude]);
    return this.host.service.send("POST", "api/route", { points, mode, vehicle, heading, altitude });
  }

  private async handOver(waypoints: Waypoint[], land: boolean): Promise<Status> {
    this.requests++;
    try {
      return await this.host.follow(waypoints, land && this.host.kindOf(this.status).mode === "fly");
    } finally {
      this.requests--;
    }
  }

  private async toggleLanding(): Promise<void> {
    const { trip } = this;
    if (!trip) return;
    const land = !trip.land;
    if (this.isEngaged) await this.handOver(trip.directions.waypoints, land);
    trip.land = land;
    this.host.onChange(this.current);
  }

  private write(): void {
    const { current, status, host } = this;
    if (!(current && this.card)) return;
    this.readAt = performance.now();
    const { autopilot = null } = status;
    const hasPilot = current.mode !== "walk" && (status.steers || !status.kind);
    const isOffered =
      hasPilot && (autopilot || current.mode === "fly" || ["planning", "ready"].includes(current.state));
    const wording = wordingOf(current, autopilot, host.units());
    // A service's very first one has to be compiled.
    if (this.requests) wording.note = "Autopilot: getting ready…";
    this.card.show(wording, autopilot?.state ?? current.state, {
      autopilot: isOffered ? Boolean(autopilot) : undefined,
      land: isOffered && current.mode === "fly" ? current.land : undefined,
      isBusy: this.requests > 0,
      race: current.state === "ready" && current.mode !== "walk" && !autopilot && host.mayRace(),
    });
  }
}
