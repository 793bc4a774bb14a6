import { Frustum, Group, Matrix4, type PerspectiveCamera, type Ray, type Vector3 } from "three";
import { earthPoint, horizonFrom, type Location } from "../core/ellipsoid";
import type { Materials } from "../render/materials";
import type { Service } from "../service/service";
import type { Bounds, Position } from "../service/types";
import { type Address, childrenOf, FINEST_ZOOM, holds, mapPoint, rootsOf } from "./address";
import { type Slot, TileLoader } from "./loader";
import { leastError, type Tile } from "./tile";

// Of the tiles that are too coarse to be drawn, only those of every third zoom are loaded, as fallbacks.
const FALLBACK_ZOOMS = 3;
// The roots that do not hold what is looked at count as so many metres off.
const OTHER_ROOTS = 2;
// Tiles kept beyond those in use, for when the camera turns back.
const SPARE_TILES = 100;
// After so many ms out of the picture, a tile gives up its share of the GPU's memory.
const REST_AFTER = 1500;
// Turning shows at once what is out of sight, so that is refined too: within this share of the usual range,
// and always within these metres. Only tiles with buildings are loaded for it.
const [UNSEEN_SHARE, ALL_AROUND, UNSEEN_ZOOM] = [0.15, 150, FINEST_ZOOM - 1];
// A long lens asks for no finer tiles than one of 37° does. An inset is this share of the screen high.
const [MOST_ZOOM, INSET_SHARE] = [3, 0.3];
const [frustum, toClip] = [new Frustum(), new Matrix4()];

interface TileNode extends Slot {
  /** While it has no tile. */
  fallback?: Tile;
  children?: TileNode[];
  /** Whether its children cover its ground now. */
  isDivided?: boolean;
  usedAt?: number;
}

interface Eye {
  position: Vector3;
  earthToClip: Matrix4;
  /** A tile is refined when nearer than this many times its error. */
  range: number;
  /** Metres to the horizon at sea. */
  horizon: number;
}

/** The tiles to draw, refined by screen-space error. Until one comes, its share of a coarser one stands in. */
export class Tileset extends Group {
  /** The tiles that cover the place now, in sight or not. */
  cover: Tile[] = [];
  /** The tiles that the view still lacks, without those that failed. */
  pending = 1;
  /** What one view adds to the place. */
  overlay: Tile | undefined;
  arrivals = 0;
  /** Changes when tiles that have buildings or trees take the place of others. */
  version = 0;
  private readonly roots: TileNode[];
  private readonly loaded = new Set<TileNode>();
  private readonly fallbacks = new Set<TileNode>();
  private readonly shownAt = new Map<Tile, number>();
  private readonly loader: TileLoader;
  private wanted = new Map<TileNode, number>();
  private pass = 0;

  constructor(
    service: Service,
    private readonly bounds: Bounds,
    materials: Materials,
    hasImagery: boolean,
  ) {
    super();
    this.matrixAutoUpdate = false;
    this.loader = new TileLoader(service, materials, hasImagery, (node, tile) => {
      node.tile = this.adopt(tile);
      this.loaded.add(node);
      this.arrivals++;
    });
    this.roots = rootsOf(bounds).map((address) => ({ address }));
  }

  get withOverlay(): Tile[] {
    return this.overlay ? [...this.cover, this.overlay] : this.cover;
  }

  get failure(): string | undefined {
    return this.pending < this.wanted.size ? this.loader.failure : this.loader.imagery?.failure;
  }

  /** `matrix` must lead from Earth-centred coordinates to the cameras' scene. Those after the first are insets. */
  update(cameras: PerspectiveCamera[], screenHeight: number, pixelError: number, subject: Location): void {
    const eyes = cameras.map((camera, i) => ({
      position: camera.position.clone().applyMatrix4(this.matrix.clone().invert()),
      earthToClip: camera.projectionMatrix.clone().multiply(camera.matrixWorldInverse).multiply(this.matrix),
      range:
        (Math.min(camera.projectionMatrix.elements[5] as number, MOST_ZOOM) *
          screenHeight *
          (i ? INSET_SHARE : 1)) /
        2 /
        pixelError,
      horizon: horizonFrom(camera.position.y),
    }));
    for (const tile of this.cover) tile.visible = false;
    [this.cover, this.wanted] = [[], new Map()];
    this.pass++;
    this.wantUnder(subject, eyes[0] as Eye);
    const point = mapPoint(subject);
    for (const root of this.roots) this.want(root, holds(root.address, point) ? 0 : OTHER_ROOTS);
    for (const root of this.roots) this.visit(root, undefined, eyes);
    this.pending = [...this.wanted.keys()].filter((node) => node.failedAt === undefined).length;
    this.loader.imagery?.retry(this.cover.map((tile) => tile.whole));
    this.version = this.withOverlay.reduce((sum, tile) => sum + (tile.castsShadows ? tile.id ** 2 : 0), 0);
    this.loader.want(this.wanted);
    this.evict();
  }

  /** Metres along a ray in the scene to the first surface, or Infinity if none is within `reach`. */
  distanceAlong(ray: Ray, reach: number, parts?: string[]): number {
    const earthRay = ray.clone().applyMatrix4(this.matrix.clone().invert());
    const inReach = this.withOverlay.filter((tile) => tile.distanceTo(earthRay.origin) <= reach);
    return Math.min(...inReach.map((tile) => tile.raycastSurface(earthRay, reach, parts)));
  }

  /** What covers the land within `reach` of an Earth-centred point, divided while `isTooCoarse`. */
  coarseCover(centre: Vector3, reach: number, isTooCoarse: (address: Address) => boolean): Tile[] {
    const tilesOf = (node: TileNode): Tile[] => {
      const tile = shownBy(node);
      if (!tile || tile.distanceTo(centre) > reach) return [];
      return node.isDivided && isTooCoarse(node.address) ? (node.children ?? []).flatMap(tilesOf) : [tile];
    };
    return this.roots.flatMap(tilesOf);
  }

  setOverlay(tile: Tile | undefined): void {
    this.overlay?.dispose();
    this.overlay = tile;
    if (tile) this.add(tile);
  }

  /** The tile that covers a position now. */
  tileAt(position: Position): Tile | undefined {
    const point = mapPoint(position);
    const holder = (nodes?: TileNode[]) => nodes?.find(({ address }) => holds(address, point));
    let node = holder(this.roots);
    while (node?.isDivided) node = holder(node.children);
    const tile = node && shownBy(node);
    return tile?.box.isEmpty() ? undefined : tile;
  }

  /** three.js would work out every tile's matrices in every frame, but they change only with the origin. */
  override updateMatrixWorld(): void {
    const hasMoved = !this.matrixWorld.equals(this.matrix);
    this.matrixWorld.copy(this.matrix);
    for (const tile of this.children) tile.matrixWorldNeedsUpdate ||= hasMoved;
    for (const tile of this.children)
      if (tile.visible && tile.matrixWorldNeedsUpdate) tile.updateMatrixWorld();
  }

  override dispose(): void {
    this.loader.dispose();
    for (const node of [...this.loaded, ...this.fallbacks])
      for (const each of [node.tile, node.fallback]) each?.dispose();
  }

  /** `above` is what its parent would show. One that `isHeld` is shown only until a coarser tile has come. */
  private visit(node: TileNode, above: Tile | undefined, eyes: Eye[], isHeld = false): void {
    const wasDivided = node.isDivided && (node.usedAt ?? 0) >= this.pass - 1;
    Object.assign(node, { isDivided: false, usedAt: this.pass });
    const [{ z }, tile] = [node.address, node.tile ?? (above && this.fallbackFor(node, above))];
    if (!tile || tile.box.isEmpty()) return;
    let [matters, isCoarse, distance] = [false, false, Number.POSITIVE_INFINITY];
    for (const { position, earthToClip, range, horizon } of eyes) {
      const own = tile.distanceTo(position);
      if (own > horizon + tile.horizon) continue;
      frustum.setFromProjectionMatrix(toClip.multiplyMatrices(earthToClip, tile.matrix));
      const isSeen = own < ALL_AROUND || frustum.intersectsBox(tile.bounds);
      matters ||= isSeen;
      isCoarse ||= z < FINEST_ZOOM && own < tile.error * range * (isSeen ? 1 : UNSEEN_SHARE);
      distance = Math.min(distance, isSeen ? own : own / UNSEEN_SHARE);
    }
    const isFallbackZoom = z % FALLBACK_ZOOMS === 0;
    const isNear = z >= UNSEEN_ZOOM && distance < 2 * tile.error * (eyes[0] as Eye).range;
    if (!isHeld && (isCoarse ? isFallbackZoom : matters || isNear)) this.want(node, distance);
    // As the camera draws away, the finer tiles stay, or their houses would vanish until this one has come.
    if (isCoarse ? node.tile || !isFallbackZoom : wasDivided && matters && !node.tile) {
      node.isDivided = true;
      for (const child of this.childrenOf(node)) this.visit(child, tile, eyes, isHeld || !isCoarse);
      return;
    }
    tile.visible = matters;
    this.cover.push(tile);
  }

  private fallbackFor(node: TileNode, above: Tile): Tile {
    if (node.fallback?.whole !== above.whole) {
      node.fallback?.dispose();
      node.fallback = this.adopt(above.fallbackFor(node.address));
      this.fallbacks.add(node);
    }
    return node.fallback;
  }

  private adopt(tile: Tile): Tile {
    this.add(tile);
    return Object.assign(tile, { visible: false });
  }

  /** The tiles under what is looked at are known beforehand, and need not wait for those above them. */
  private wantUnder(subject: Location, { position, range }: Eye): void {
    const [point, distance] = [mapPoint(subject), earthPoint(subject, subject.altitude).distanceTo(position)];
    const holder = (nodes: TileNode[]) => nodes.find(({ address }) => holds(address, point));
    for (let node = holder(this.roots); node; node = holder(this.childrenOf(node))) {
      const [{ z }, tile] = [node.address, shownBy(node)];
      if (tile?.box.isEmpty()) return;
      const isLast = z === FINEST_ZOOM || distance >= (tile?.error ?? leastError(node.address)) * range;
      // The last takes longest, and must not keep a first picture waiting.
      if (z === FINEST_ZOOM || (!isLast && z % FALLBACK_ZOOMS === 0)) this.want(node, Number(isLast));
      if (isLast) return;
    }
  }

  private childrenOf(node: TileNode): TileNode[] {
    node.children ??= childrenOf(node.address, this.bounds).map((address) => ({ address }));
    return node.children;
  }

  private want(node: TileNode, distance: number): void {
    if (!(node.tile || this.wanted.has(node))) this.wanted.set(node, distance);
    node.usedAt = this.pass;
  }

  private evict(): void {
    for (const node of this.fallbacks) {
      if (node.usedAt === this.pass && !node.tile && node.fallback?.whole.parent) continue;
      node.fallback?.dispose();
      node.fallback = undefined;
      this.fallbacks.delete(node);
    }
    const spare = [...this.loaded].filter((node) => node.usedAt !== this.pass);
    // Children go before their parents, so that no tile is left out of the tree's reach.
    spare.sort((a, b) => (b.usedAt ?? 0) - (a.usedAt ?? 0) || a.address.z - b.address.z);
    for (const node of spare.slice(SPARE_TILES)) {
      node.tile?.dispose();
      Object.assign(node, { tile: undefined, children: undefined });
      this.loaded.delete(node);
    }
    const now = performance.now();
    for (const tile of this.cover) if (tile.visible) this.shownAt.set(tile.whole, now);
    for (const [tile, shownAt] of this.shownAt) {
      if (now - shownAt < REST_AFTER) continue;
      tile.rest();
      this.shownAt.delete(tile);
    }
  }
}

function shownBy(node: TileNode): Tile | undefined {
  return node.tile ?? node.fallback;
}
