// The entry of the bundle that is fetched when a world first has a race, or one is picked.
import { earthPoint, localFrame } from "../core/ellipsoid";
import { Course } from "../navigation/course";
import { Ribbon } from "../navigation/ribbon";
import { distanceText } from "../navigation/words";
import type { RaceCourse, RaceGate, RaceResult, RaceStanding, RaceStatus } from "../service/types";
import { type CardContent, type Listing, type Offer, RaceCard } from "./card";
import { Fetched } from "./fetched";
import { Gates } from "./gates";
import { Ghost } from "./ghost";
import type { Draft, RaceHost } from "./host";
import { Picker } from "./picker";
import { Plot } from "./plot";
import { countdownText, isInRun, raceWording, timeText } from "./words";

// The clock shows tenths of a second.
const READING_MILLISECONDS = 100;
// One who has gone past a gate within so many of its widths, and has not been told of it after these seconds,
// has missed it.
const [NEAR_MISS, SURELY_MISSED] = [3, 1.5];
const CONFIRM_MILLISECONDS = 4000;

/** All that shows a race: its gates, its ghost, its line and its card. */
export class RaceView {
  picker: Picker | undefined;
  private status: RaceStatus | null = null;
  private shown: { course: RaceCourse; line: Course; gates: Gates; plot: Plot } | undefined;
  private ghost: Ghost | undefined;
  private results: RaceResult[] = [];
  private showsResults = false;
  private removalAskedAt = Number.NEGATIVE_INFINITY;
  private passing: { gate?: RaceGate; wasBefore?: boolean; missedAt?: number } = {};
  private readonly fetched: Record<
    "course" | "ghost" | "results",
    Pick<Fetched<never>, "want" | "isPending">
  >;
  private readonly ribbon: Ribbon;
  private readonly card: RaceCard | undefined;
  private readonly timer: number;

  constructor(private readonly host: RaceHost) {
    const { race, types, notices } = host;
    this.ribbon = new Ribbon(host);
    this.card = notices && new RaceCard(notices, host.onProblem);
    this.fetched = {
      course: new Fetched(race.course, (course) => this.lay(course)),
      ghost: new Fetched(race.ghost, (run) => {
        this.ghost?.dispose();
        this.ghost = new Ghost(host, run, types.get(run.vehicle));
      }),
      results: new Fetched(race.results, (results) => Object.assign(this, { results })),
    };
    // Not with the frames, so that a slow picture does not hold up the countdown.
    this.timer = setInterval(() => this.write(), READING_MILLISECONDS);
  }

  get isComplete(): boolean {
    return !(this.ribbon.isPending || Object.values(this.fetched).some(({ isPending }) => isPending));
  }

  receive(status: RaceStatus | null): void {
    const before = this.status;
    this.status = status;
    if (status?.course !== before?.course) this.clear();
    if (status?.best == null) this.dropResults();
    if (status?.own?.state !== before?.own?.state) this.showsResults = status?.own?.state === "finished";
    this.write();
  }

  pick(draft: Draft): void {
    this.picker = new Picker(this.host, draft, () => Object.assign(this, { picker: undefined }));
    this.write();
  }

  /** Call before each frame is drawn, or the ghost would lag by one. */
  prepare(): void {
    const { host, own } = this;
    const timed = own ?? this.status?.order.find(({ state }) => state === "racing");
    this.ghost?.update(timed ? host.scene.time - (timed.beganAt ?? host.scene.time) : undefined);
    this.shown?.gates.update(own?.gates);
  }

  /** Call after each frame. */
  update(elapsed: number): void {
    const { host, shown, own } = this;
    if (shown) shown.plot.next = own?.gates;
    // The directions have a line of their own.
    const line = host.minimap.overlay ? undefined : shown?.line;
    const [from = 0, to = 0] = own ? [-1, 0].map((i) => shown?.course.gates[own.gates + i]?.along) : [];
    const along = own && line ? line.locate(host.scene.subject, from, to - from).along : 0;
    this.ribbon.update(elapsed, line, shown?.course.mode ?? "drive", along);
    host.pins.update(elapsed);
    host.minimap.underlay = this.picker?.plot ?? shown?.plot;
  }

  dispose(): void {
    clearInterval(this.timer);
    this.clear();
    this.ribbon.dispose();
  }

  /** While the player is on the grid or in a run. */
  private get own(): RaceStanding | undefined {
    const own = this.status?.own;
    return own && isInRun(own) ? own : undefined;
  }

  private clear(): void {
    this.shown?.gates.dispose();
    this.shown = undefined;
    this.fetched.course.want(undefined);
    this.dropResults();
  }

  private dropResults(): void {
    this.ghost?.dispose();
    [this.ghost, this.results] = [undefined, []];
    for (const each of [this.fetched.ghost, this.fetched.results]) each.want(undefined);
  }

  private lay(course: RaceCourse): void {
    const corners = course.line.map(([longitude, latitude, altitude]) => ({ latitude, longitude, altitude }));
    const line = course.mode === "fly" ? Course.straight(corners).course : new Course(corners);
    this.shown?.gates.dispose();
    this.shown = { course, line, gates: new Gates(this.host, course), plot: new Plot(corners, course.gates) };
  }

  private write(): void {
    const { status, shown, picker, card, fetched, host } = this;
    const hasResults = status !== null && status.best !== null;
    fetched.course.want(status ? `${status.course}` : undefined);
    fetched.ghost.want(hasResults ? `${status.course} ${status.best}` : undefined);
    fetched.results.want(hasResults && this.showsResults ? `${status.course} ${status.finishes}` : undefined);
    if (picker) card?.show(picker.content(status !== null));
    else if (status && shown && card) {
      const { own } = status;
      const now = Math.max(host.scene.time, host.scene.state.status.time);
      card.show({
        ...raceWording(status, shown.course, this.ghost?.run, now, host.units()),
        ...(own?.state === "racing" ? this.guide(shown.course, own, now) : { note: "" }),
        mood: own?.state ?? "open",
        countdown: countdownText(status, now),
        offers: this.offers(status),
        listing: this.showsResults && hasResults ? this.table() : this.order(status),
      });
    } else card?.hide();
  }

  private guide(course: RaceCourse, own: RaceStanding, now: number): Pick<CardContent, "pointer" | "note"> {
    const [{ scene, units }, gate] = [this.host, course.gates[own.gates]];
    if (!gate) return { note: "" };
    const { status } = scene.state;
    const { x, z } = earthPoint(gate).applyMatrix4(localFrame(status).invert());
    const [metres, isBefore] = [Math.hypot(x, z), x * Math.sin(gate.heading) > z * Math.cos(gate.heading)];
    if (this.passing.gate !== gate) this.passing = { gate };
    const { passing } = this;
    if (isBefore) passing.missedAt = undefined;
    else if (passing.wasBefore && metres < NEAR_MISS * gate.width) passing.missedAt = now;
    passing.wasBefore = isBefore;
    return {
      pointer: {
        angle: Math.atan2(x, -z) - scene.orbitPose.heading,
        text: distanceText(metres, course.mode, units()),
      },
      note:
        now - (passing.missedAt ?? now) > SURELY_MISSED
          ? "You have missed a gate. Go back, or recover (R)."
          : "",
    };
  }

  private offers({ own, waiting, best, mayStart, mayChange }: RaceStatus): Offer[] {
    const { race } = this.host;
    if (own?.state === "racing" || own?.state === "countdown")
      return [{ label: "Give up", act: race.withdraw }];
    const isSure = performance.now() - this.removalAskedAt < CONFIRM_MILLISECONDS;
    const isWaiting = own?.state === "waiting";
    const offers: (Offer | false)[] = [
      !isWaiting && { label: own ? "Race again" : "Enter", isMain: true, act: () => race.enter() },
      mayStart && waiting > 0 && { label: "Start", isMain: isWaiting, act: () => race.start() },
      isWaiting && { label: "Leave", act: race.withdraw },
      best !== null && {
        label: "Results",
        isPressed: this.showsResults,
        act: () => Object.assign(this, { showsResults: !this.showsResults }),
      },
      mayChange && !isWaiting && isSure && { label: "Remove the results too?", act: race.remove },
      mayChange &&
        !isWaiting &&
        !isSure && {
          label: "Remove",
          act: best === null ? race.remove : () => Object.assign(this, { removalAskedAt: performance.now() }),
        },
    ];
    return offers.filter((offer) => offer !== false);
  }

  private table(): Listing {
    const { types, player } = this.host;
    const rows = this.results.map((result, i): Listing["rows"][number] => {
      const { name, vehicle, autopilot, penalty, runs, time } = result;
      const remarks = [
        types.get(vehicle)?.label ?? vehicle,
        autopilot && "autopilot",
        penalty && `${penalty} s added`,
        runs > 1 && `${runs} runs`,
      ];
      return {
        cells: [`${i + 1}`, name || "You", remarks.filter(Boolean).join(" · "), timeText(time)],
        isOwn: result.player === player,
      };
    });
    return { caption: "Best times", rows };
  }

  /** The leaders, for one who watches or has finished. A racer has eyes only for the way. */
  private order({ own, order }: RaceStatus): Listing | undefined {
    if (isInRun(own) || order.length < 2 || !order[0]?.gates) return undefined;
    const rows = order.map((each): Listing["rows"][number] => {
      const remark = each.state === "racing" && each.gates ? `gate ${each.gates - 1}` : each.state;
      const time = each.split === null || each.state === "retired" ? "" : timeText(each.split);
      return { cells: [`${each.place}`, each.name, remark, time], isOwn: each.player === this.host.player };
    });
    return { caption: "Order", rows };
  }
}
