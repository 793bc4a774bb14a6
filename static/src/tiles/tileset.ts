import { Frustum, Group, Matrix4, type PerspectiveCamera, type Ray, type Vector3 } from "three";
import { earthPoint, horizonFrom, type Location } from "../ellipsoid";
import type { Materials } from "../render/materials";
import type { Service } from "../service/service";
import type { Bounds, Position } from "../service/types";
import { type Address, childrenOf, FINEST_ZOOM, holds, mapPoint, rootsOf } from "./address";
import { unpack } from "./packing";
import { Photos } from "./photos";
import { leastError, Tile } from "./tile";

// Browsers open six connections to a host. The rest are kept for the view's own requests.
const MOST_REQUESTS = 4;
const RETRY_MILLISECONDS = 4000;
// Tiles kept beyond those in use, for when the camera turns back.
const SPARE_TILES = 100;
// Ground this many metres from the camera is refined even out of sight, since turning shows it at once.
const ALL_AROUND = 150;
// A long lens asks for no finer tiles than one of 37° does. An inset is this share of the screen high.
const [MOST_ZOOM, INSET_SHARE] = [3, 0.3];
const [frustum, toClip] = [new Frustum(), new Matrix4()];

interface Node {
  address: Address;
  tile?: Tile;
  children?: Node[];
  /** Whether its children cover its ground now. */
  isDivided?: boolean;
  isLoading?: boolean;
  failedAt?: number;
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

/** The tiles to draw, refined by screen-space error. A parent stays until all its children have come. */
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
  failure: string | undefined;
  private readonly roots: Node[];
  private readonly loaded = new Set<Node>();
  private readonly abort = new AbortController();
  private readonly photos: Photos | undefined;
  private wanted: { node: Node; distance: number }[] = [];
  private requests = 0;
  private pass = 0;

  constructor(
    private readonly service: Service,
    private readonly bounds: Bounds,
    private readonly materials: Materials,
    hasImagery: boolean,
  ) {
    super();
    this.matrixAutoUpdate = false;
    this.photos = hasImagery ? new Photos(service, this.abort.signal) : undefined;
    this.roots = rootsOf(bounds).map((address) => ({ address }));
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
    [this.cover, this.wanted] = [[], []];
    this.pass++;
    this.want(this.roots, 0);
    this.wantAbove(subject, eyes[0] as Eye);
    for (const root of this.roots) this.visit(root, eyes);
    this.pending = this.wanted.filter(({ node }) => node.failedAt === undefined).length;
    if (this.pending === this.wanted.length) this.failure = this.photos?.failure;
    this.photos?.retry(this.cover);
    this.version = [...this.cover, this.overlay].reduce(
      (sum, tile) => sum + (tile?.castsShadows ? tile.id ** 2 : 0),
      0,
    );
    this.request();
    this.evict();
  }

  /** Metres along a ray in the scene to the first surface, or Infinity if none is within `reach`. */
  distanceAlong(ray: Ray, reach: number, parts?: string[]): number {
    const earthRay = ray.clone().applyMatrix4(this.matrix.clone().invert());
    const tiles = this.overlay ? [...this.cover, this.overlay] : this.cover;
    const inReach = tiles.filter((tile) => tile.distanceTo(earthRay.origin) <= reach);
    return Math.min(...inReach.map((tile) => tile.raycastSurface(earthRay, reach, parts)));
  }

  /** Loaded tiles that cover the land within `reach` of an Earth-centred point, divided while `isTooCoarse`. */
  coarseCover(centre: Vector3, reach: number, isTooCoarse: (address: Address) => boolean): Tile[] {
    const tilesOf = ({ tile, children, address }: Node): Tile[] => {
      if (!tile || tile.distanceTo(centre) > reach) return [];
      return children?.every((child) => child.tile) && isTooCoarse(address)
        ? children.flatMap(tilesOf)
        : [tile];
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
    const holder = (nodes?: Node[]) => nodes?.find(({ address }) => holds(address, point));
    let node = holder(this.roots);
    while (node?.isDivided) node = holder(node.children);
    return node?.tile?.box.isEmpty() ? undefined : node?.tile;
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
    this.abort.abort();
    for (const node of this.loaded) node.tile?.dispose();
  }

  private visit(node: Node, eyes: Eye[]): void {
    const { tile, address } = node;
    node.isDivided = false;
    if (!tile || tile.box.isEmpty()) return;
    let [matters, distance] = [false, Number.POSITIVE_INFINITY];
    for (const { position, earthToClip, range, horizon } of eyes) {
      const own = tile.distanceTo(position);
      if (own > horizon + tile.horizon) continue;
      frustum.setFromProjectionMatrix(toClip.multiplyMatrices(earthToClip, tile.matrix));
      if (own >= ALL_AROUND && !frustum.intersectsBox(tile.box)) continue;
      matters = true;
      if (own < tile.error * range) distance = Math.min(distance, own);
    }
    if (address.z < FINEST_ZOOM && Number.isFinite(distance)) {
      const children = this.childrenOf(node);
      node.isDivided = this.want(children, distance);
      if (node.isDivided) {
        for (const child of children) this.visit(child, eyes);
        return;
      }
    }
    tile.visible = matters;
    this.cover.push(tile);
  }

  /** The tiles that lead down to what is looked at are known beforehand, and need not wait for their parents. */
  private wantAbove(subject: Location, { position, range }: Eye): void {
    const [point, distance] = [mapPoint(subject), earthPoint(subject, subject.altitude).distanceTo(position)];
    for (let nodes = this.roots; ; this.want(nodes, 0)) {
      const node = nodes.find(({ address }) => holds(address, point));
      if (!node || node.address.z === FINEST_ZOOM || node.tile?.box.isEmpty()) return;
      if (distance >= (node.tile?.error ?? leastError(node.address)) * range) return;
      nodes = this.childrenOf(node);
    }
  }

  private childrenOf(node: Node): Node[] {
    node.children ??= childrenOf(node.address, this.bounds).map((address) => ({ address }));
    return node.children;
  }

  /** Whether all of them are there already. */
  private want(nodes: Node[], distance: number): boolean {
    for (const node of nodes) {
      if (!node.tile && node.usedAt !== this.pass) this.wanted.push({ node, distance });
      node.usedAt = this.pass;
    }
    return nodes.every((node) => node.tile);
  }

  private request(): void {
    const now = performance.now();
    for (const { node, distance } of this.wanted.sort((a, b) => a.distance - b.distance)) {
      const isResting = node.failedAt !== undefined && now - node.failedAt < RETRY_MILLISECONDS;
      if (this.requests < MOST_REQUESTS && !node.tile && !node.isLoading && !isResting)
        this.load(node, distance);
    }
  }

  private async load(node: Node, distance: number): Promise<void> {
    const { z, x, y } = node.address;
    const init = { signal: this.abort.signal, headers: { "X-Tile-Distance": distance.toFixed(0) } };
    node.isLoading = true;
    this.requests++;
    try {
      const response = await this.service.fetch(`tiles/mesh/${z}/${x}/${y}.bin`, init);
      const tile = await Tile.parse(node.address, unpack(await response.arrayBuffer()), this.materials);
      const photo = tile.lacksPhoto && (await this.photos?.fetch(node.address));
      if (photo) tile.drape(photo);
      if (this.abort.signal.aborted) return tile.dispose();
      tile.visible = false;
      Object.assign(node, { tile, failedAt: undefined });
      this.add(tile);
      this.loaded.add(node);
      this.arrivals++;
    } catch (error) {
      node.failedAt = performance.now();
      this.failure = `Some terrain is missing: ${(error as Error).message}`;
    } finally {
      node.isLoading = false;
      this.requests--;
    }
    // At once, so that a slow frame rate does not slow the loading.
    if (!this.abort.signal.aborted) this.request();
  }

  private evict(): void {
    const spare = [...this.loaded].filter((node) => node.usedAt !== this.pass);
    // Children go before their parents, so that no tile is left out of the tree's reach.
    spare.sort((a, b) => (b.usedAt ?? 0) - (a.usedAt ?? 0) || a.address.z - b.address.z);
    for (const node of spare.slice(SPARE_TILES)) {
      node.tile?.dispose();
      Object.assign(node, { tile: undefined, children: undefined });
      this.loaded.delete(node);
    }
  }
}
