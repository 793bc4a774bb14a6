import type { Directions } from "../api/view";
import { earthPoint } from "../core/ellipsoid";
import type { AutopilotStatus, Position, Route, RouteStep, Waypoint } from "../service/types";
import { Course, metresBetween } from "./course";

export type TravelMode = Directions["mode"];

/** Whose way it is. */
export interface Traveller extends Position {
  mode: TravelMode;
  /** A type's id. */
  vehicle?: string;
  heading?: number;
  altitude?: number;
  speed?: number;
  autopilot?: AutopilotStatus | null;
}

export interface Plan {
  course: Course;
  route: Route | null;
  /** Metres along the course to each of the route's steps, and to each waypoint that is left. */
  turns: number[];
  stops: number[];
}

export interface TripListener {
  findRoute(traveller: Traveller, waypoints: Waypoint[]): Promise<Route>;
  /** Anything but the metres and seconds has changed. */
  onChange(): void;
}

// In metres: how far off its line one has strayed, how near a point is reached, and how much of a corner is cut.
const RANGES: Record<TravelMode, { stray: number; reach: number; cut: number }> = {
  walk: { stray: 20, reach: 6, cut: 40 },
  drive: { stray: 25, reach: 15, cut: 50 },
  boat: { stray: 80, reach: 40, cut: 300 },
  fly: { stray: 150, reach: 250, cut: 3000 },
};
// So many times the reach from where it ended, a trip is forgotten.
const FORGOTTEN = 8;
// The least time between two searches that nobody has asked for.
const REST_MILLISECONDS = 2000;
// In m/s. Slower motion has no direction to go by, and a slower aircraft's speed says nothing of the time left.
const [MOVING, UNDER_WAY] = [0.8, 10];
// The cosine of 135°, which no car in a bend is off its line.
const FACING_BACK = -Math.SQRT1_2;
const TURN_ROUND = { turn: "uturn", instruction: "Turn round when you can", exit: null } as const;

/** The way to one goal: it plans, follows the traveller along, and plans again when they stray. */
export class Trip {
  plan: Plan | undefined;
  along = 0;
  /** The traveller has arrived, and gone on. */
  isOver = false;
  private state: Directions["state"] = "planning";
  private problem: string | null = null;
  private traveller: Traveller;
  private planned: { from: Traveller; at: number };
  private searches = 0;
  private isSearching = false;
  private arrivedAt: Position | undefined;

  constructor(
    private waypoints: Waypoint[],
    readonly label: string,
    public land: boolean,
    traveller: Traveller,
    private readonly listener: TripListener,
  ) {
    this.traveller = traveller;
    this.planned = { from: traveller, at: 0 };
  }

  get directions(): Directions {
    const { plan, along, label, land, state, problem, traveller } = this;
    const known = { waypoints: this.waypoints, label, land, mode: traveller.mode, state, problem };
    const route = plan?.route ?? null;
    if (state === "arrived") return { ...known, route, remaining: 0, duration: 0, next: null };
    const remaining = traveller.autopilot?.remaining ?? (plan ? plan.course.length - along : null);
    const { speed = 0 } = traveller;
    const flight =
      remaining !== null && traveller.mode === "fly" && speed > UNDER_WAY ? remaining / speed : null;
    const step = route?.properties.steps[this.nextTurn];
    const turn = step ? { step, distance: Math.max((plan?.turns[this.nextTurn] ?? 0) - along, 0) } : null;
    const next = step && this.facesBack ? { step: { ...step, ...TURN_ROUND }, distance: 0 } : turn;
    return { ...known, route, remaining, duration: plan && route ? secondsLeft(plan, along) : flight, next };
  }

  /** A route begins behind a car if going on would be a long way round. An autopilot turns by itself. */
  private get facesBack(): boolean {
    const { plan, along, traveller } = this;
    if (!plan || traveller.mode !== "drive" || traveller.heading === undefined || traveller.autopilot)
      return false;
    return Math.cos(traveller.heading - plan.course.headingAt(along)) < FACING_BACK;
  }

  get hasArrived(): boolean {
    return this.state === "arrived";
  }

  /** Show the way of an earlier trip to the same goal, until this one's own is found. */
  borrowPlan({ plan, along, state }: Trip): void {
    if (state === "ready") [this.plan, this.along, this.state] = [plan, along, state];
  }

  /** It never rejects: a refusal becomes the `problem`. */
  async replan(): Promise<void> {
    const [{ traveller, waypoints }, search] = [this, ++this.searches];
    const isAnother = !isSameVehicle(traveller, this.planned.from);
    if (isAnother) {
      // Heights and speeds were meant for the vehicle that has been left.
      this.waypoints = waypoints.map(({ latitude, longitude }) => ({ latitude, longitude }));
      [this.plan, this.state, this.problem] = [undefined, "planning", null];
    }
    [this.planned, this.isSearching] = [{ from: traveller, at: performance.now() }, true];
    if (!this.plan) this.listener.onChange();
    let [plan, problem]: [Plan | undefined, string | null] = [undefined, null];
    try {
      plan =
        traveller.mode === "fly"
          ? { ...Course.straight([traveller, ...waypoints]), route: null, turns: [] }
          : planOf(await this.listener.findRoute(traveller, waypoints));
    } catch (error) {
      problem = (error as Error).message;
    }
    if (search !== this.searches) return;
    [this.plan, this.problem, this.along, this.isSearching] = [plan, problem, 0, false];
    if (this.state !== "arrived") this.state = plan ? "ready" : "refused";
    // The traveller has gone on during the search.
    this.advance(traveller);
    this.listener.onChange();
  }

  /** Call with each new position. */
  follow(traveller: Traveller): void {
    const [before, stage] = [this.traveller, this.stage];
    const { stray, reach } = RANGES[traveller.mode];
    this.traveller = traveller;
    if (traveller.autopilot?.state === "arrived") this.arrive();
    if (this.arrivedAt) this.isOver = metresBetween(traveller, this.arrivedAt) > FORGOTTEN * reach;
    else if (!isSameVehicle(traveller, this.planned.from)) this.replan();
    else if (!this.isSearching && this.advance(before) > stray && this.isDue(stray)) this.replan();
    if (this.stage !== stage) this.listener.onChange();
  }

  /** An answer that is still to come is not heard. */
  dispose(): void {
    this.searches++;
  }

  private get nextTurn(): number {
    const turns = this.plan?.turns ?? [];
    const index = turns.findIndex((at, i) => i > 0 && at > this.along);
    return index < 0 ? turns.length - 1 : index;
  }

  private get stage(): string {
    return `${this.state} ${this.waypoints.length} ${this.nextTurn}`;
  }

  /** Returns how many metres the traveller is off the line. */
  private advance(before: Position): number {
    const { plan, traveller } = this;
    if (!plan) return Number.POSITIVE_INFINITY;
    const { stray, reach, cut } = RANGES[traveller.mode];
    const motion = earthPoint(traveller).sub(earthPoint(before));
    const way = (traveller.speed ?? 0) > MOVING ? motion : undefined;
    const { along, off } = plan.course.locate(traveller, this.along, cut + 2 * motion.length(), way);
    // An aircraft swings wide of its legs, and may have to keep to them all the same.
    const isOnLegs = traveller.mode === "fly" && plan.stops.length > 1;
    if (off > stray && !isOnLegs) return off;
    this.along = along;
    const passed = plan.stops.slice(0, -1).filter((stop) => stop - reach < along).length;
    if (passed) [this.waypoints, plan.stops] = [this.waypoints.slice(passed), plan.stops.slice(passed)];
    if (!traveller.autopilot && off <= stray && plan.course.length - along < reach) this.arrive();
    return 0;
  }

  /** From where the last search began, another would find the same. */
  private isDue(stray: number): boolean {
    const { from, at } = this.planned;
    return performance.now() - at > REST_MILLISECONDS && metresBetween(from, this.traveller) > stray;
  }

  private arrive(): void {
    [this.state, this.problem, this.arrivedAt] = ["arrived", null, this.traveller];
    this.waypoints = this.waypoints.slice(-1);
  }
}

/** Those that a trip with so many metres left can still have before it. */
export function stillAhead(waypoints: Waypoint[], position: Position, remaining: number): Waypoint[] {
  // A vehicle cuts corners, and a road does not lead to the very point.
  const most = 1.05 * remaining + 50;
  let [first, beyond] = [waypoints.length - 1, 0];
  for (; first > 0; first--) {
    const earlier = waypoints[first - 1] as Waypoint;
    beyond += metresBetween(earlier, waypoints[first] as Waypoint);
    if (metresBetween(position, earlier) + beyond > most) break;
  }
  return waypoints.slice(first);
}

function isSameVehicle(a: Traveller, b: Traveller): boolean {
  return a.mode === b.mode && a.vehicle === b.vehicle;
}

function planOf(route: Route): Plan {
  const course = new Course(
    route.geometry.coordinates.map(([longitude, latitude, altitude]) => ({ latitude, longitude, altitude })),
  );
  const { steps, legs } = route.properties;
  // The service measures a little differently, which over a long way would add up to a missed turn.
  const scale = course.length / steps.reduce((sum, { distance }) => sum + distance, 0) || 0;
  let sum = 0;
  const turns = steps.map(({ distance }) => {
    sum += distance;
    return Math.min(scale * (sum - distance), course.length);
  });
  return { course, route, turns, stops: legs.map((leg) => scale * leg) };
}

function secondsLeft({ route, turns, course }: Plan, along: number): number {
  return (route?.properties.steps ?? []).reduce((sum: number, { duration }: RouteStep, i: number) => {
    const [start, end] = [turns[i] as number, turns[i + 1] ?? course.length];
    return sum + (along <= start ? duration : along >= end ? 0 : (duration * (end - along)) / (end - start));
  }, 0);
}
