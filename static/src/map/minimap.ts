import { MathUtils } from "three";
import type { Settings } from "../api/view";
import type { OrbitPose } from "../cameras/flight";
import { element, setText } from "../core/dom";
import { EARTH_RADIUS, moved } from "../core/ellipsoid";
import { roundLength } from "../core/units";
import { kindOf } from "../kinds/registry";
import type { Position, Status } from "../service/types";
import { mapPoint } from "../tiles/address";
import type { Tile } from "../tiles/tile";
import type { Tileset } from "../tiles/tileset";
import { FrameTask } from "./frame-task";
import { MARKER_COLOUR, type MarkerLayer } from "./markers";
import { paintTile, penOf, WATER } from "./tile-images";

// Its canvas's pixels, which are two for each of the page's on a desktop.
const SIZE = 296;
// An orbit's map is the first of these times the camera's distance across, within the other two in metres.
const [SPAN_BY_DISTANCE, LEAST_SPAN, MOST_SPAN] = [3, 600, 200_000];
// In pixels: the sizes that tiles are painted at, one too small to matter, and the overlap that hides a seam.
const [IMAGE_SIZES, SMALLEST_IMAGE, SEAM] = [[32, 96, 384], 1, 0.7];
const REDRAW_MILLISECONDS = 66;
const VOID = "#18222d";

/** More to draw on the map. A point of `mapPoint` is at `point * world - corner`, in pixels. */
export interface MapOverlay {
  /** Changes when it has to be drawn again. */
  version: string;
  draw(pen: CanvasRenderingContext2D, world: number, corner: [left: number, top: number]): void;
}

/** A map around the player with north up. */
export class Minimap {
  private readonly canvas = element("canvas", { width: `${SIZE}`, height: `${SIZE}` });
  private readonly face = element("div", { class: "face" });
  private readonly scale = element("span", { class: "scale" });
  readonly panel = element(
    "div",
    { class: "minimap", role: "img", "aria-label": "Map of the surroundings, with north up" },
    this.face,
    element("span", { class: "north" }, "N"),
    this.scale,
  );
  units: Settings["units"] = "mixed";
  /** A trip, and under it a race. */
  overlay: MapOverlay | undefined;
  underlay: MapOverlay | undefined;
  /** It lies over the markers, and may change all the time. */
  players: MapOverlay | undefined;
  private readonly task = new FrameTask();
  private images = new Map<Tile, HTMLCanvasElement>();
  private painted = 0;
  private drawn = { look: "", ground: "", at: 0 };
  private middle: Position = { latitude: 0, longitude: 0 };
  private span = LEAST_SPAN;

  constructor(
    private readonly tileset: Tileset,
    private readonly markers: MarkerLayer,
    private readonly hasSea: boolean,
    onPick: (position: Position, click: MouseEvent) => void,
  ) {
    // Closed, so that a tool that looks through a host's page for its canvas finds only that one.
    this.face.attachShadow({ mode: "closed" }).append(this.canvas);
    this.canvas.style.cssText = "display: block; width: 100%";
    this.canvas.onclick = (click) => {
      const metres = (pixels: number) => (pixels / this.canvas.clientWidth - 0.5) * this.span;
      onPick(moved(this.middle, metres(click.offsetX), metres(click.offsetY)), click);
    };
  }

  get isPending(): boolean {
    return this.task.isBusy || this.drawn.ground !== this.ground;
  }

  update(elapsed: number, orbit: OrbitPose, status: Status, isAtRest: boolean): void {
    const [{ kind, heading }, { mapSpan }] = [status, kindOf(status)];
    this.task.advance(elapsed, isAtRest);
    const now = performance.now();
    if (now - this.drawn.at < REDRAW_MILLISECONDS) return;
    this.middle = orbit;
    this.span = mapSpan ?? MathUtils.clamp(SPAN_BY_DISTANCE * orbit.distance, LEAST_SPAN, MOST_SPAN);
    const world =
      (SIZE / this.span) * 2 * Math.PI * EARTH_RADIUS * Math.cos(MathUtils.degToRad(orbit.latitude));
    const [left, top] = mapPoint(orbit).map((share) => share * world - SIZE / 2) as [number, number];
    const pose = [left, top, 60 * orbit.heading, kind ? 60 * heading : -1].map(Math.round);
    const look = `${pose} ${this.ground} ${this.markers.version} ${this.players?.version} ${this.units}`;
    if (look === this.drawn.look) return;
    this.drawn = { look, ground: this.ground, at: now };
    const pen = penOf(this.canvas);
    pen.setTransform(1, 0, 0, 1, 0, 0);
    pen.fillStyle = this.hasSea ? WATER : VOID;
    pen.fillRect(0, 0, SIZE, SIZE);
    this.drawTiles(pen, world, left, top);
    drawBeam(pen, orbit.heading);
    this.underlay?.draw(pen, world, [left, top]);
    this.overlay?.draw(pen, world, [left, top]);
    for (const marker of this.markers.handle.list()) {
      const [across, down] = mapPoint(marker);
      dot(pen, across * world - left, down * world - top, marker.color ?? MARKER_COLOUR);
    }
    this.players?.draw(pen, world, [left, top]);
    drawPlayer(pen, kind ? heading : undefined);
    const { text, metres } = roundLength(this.span / 2.5, this.units);
    setText(this.scale, text);
    this.scale.style.width = `${((100 * metres) / this.span).toFixed(0)}%`;
  }

  private get ground(): string {
    return `${this.tileset.arrivals} ${this.painted} ${this.overlay?.version} ${this.underlay?.version}`;
  }

  private drawTiles(pen: CanvasRenderingContext2D, world: number, left: number, top: number): void {
    const boxOf = ({ area: { z, x, y } }: Tile) => {
      const size = world / 2 ** z;
      return { x: x * size - left, y: y * size - top, size };
    };
    const isOnMap = (tile: Tile) => {
      const { x, y, size } = boxOf(tile);
      return size > SMALLEST_IMAGE && x < SIZE && y < SIZE && x + size > 0 && y + size > 0;
    };
    // An image stays while its tile is kept: a coarse one fills in for its children, and a fine one stays in view.
    this.images = new Map([...this.images].filter(([tile]) => tile.parent && isOnMap(tile)));
    for (const [tile, image] of [...this.images].sort(([a], [b]) => a.address.z - b.address.z)) {
      const { x, y, size } = boxOf(tile);
      pen.drawImage(image, x, y, size + SEAM, size + SEAM);
    }
    const tiles = new Set(this.tileset.cover.filter(isOnMap).map((tile) => tile.whole));
    const orders = [...tiles].flatMap((tile): [Tile, number][] => {
      const size = IMAGE_SIZES.find((each) => each >= boxOf(tile).size) ?? Math.max(...IMAGE_SIZES);
      return (this.images.get(tile)?.width ?? 0) !== size ? [[tile, size]] : [];
    });
    if (orders.length && !this.task.isBusy) this.task.begin(this.paint(orders));
  }

  private *paint(orders: [Tile, number][]): Generator<void> {
    for (const [tile, size] of orders) {
      if (tile.parent) this.images.set(tile, yield* paintTile(tile, size));
      this.painted++;
      yield;
    }
    this.painted++;
  }
}

/** The camera's field of view. */
function drawBeam(pen: CanvasRenderingContext2D, looking: number): void {
  pen.translate(SIZE / 2, SIZE / 2);
  const beam = pen.createRadialGradient(0, 0, 0, 0, 0, SIZE / 2.6);
  beam.addColorStop(0, "rgb(255 255 255 / 65%)");
  beam.addColorStop(1, "rgb(255 255 255 / 0%)");
  pen.fillStyle = beam;
  pen.beginPath();
  pen.moveTo(0, 0);
  pen.arc(0, 0, SIZE / 2.6, looking - Math.PI / 2 - 0.6, looking - Math.PI / 2 + 0.6);
  pen.fill();
  pen.resetTransform();
}

/** An arrow for a player, or a dot for an orbit. */
function drawPlayer(pen: CanvasRenderingContext2D, heading: number | undefined): void {
  pen.translate(SIZE / 2, SIZE / 2);
  if (heading === undefined) {
    dot(pen, 0, 0, "#1f7cf2");
    return;
  }
  pen.rotate(heading);
  outlined(pen, new Path2D("M0 -17 13 14 0 7 -13 14Z"), "#1f7cf2");
}

function dot(pen: CanvasRenderingContext2D, x: number, y: number, colour: string): void {
  const path = new Path2D();
  path.arc(x, y, 8, 0, 2 * Math.PI);
  outlined(pen, path, colour);
}

function outlined(pen: CanvasRenderingContext2D, path: Path2D, colour: string): void {
  Object.assign(pen, { fillStyle: colour, strokeStyle: "#fff", lineWidth: 3.5, lineJoin: "round" });
  pen.fill(path);
  pen.stroke(path);
}
