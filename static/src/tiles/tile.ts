import {
  Box3,
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  Group,
  MathUtils,
  Matrix4,
  Mesh,
  type Ray,
  type ShaderMaterial,
  Sphere,
  SRGBColorSpace,
  Texture,
  Vector3,
} from "three";
import { MeshBVH } from "three-mesh-bvh";
import { EARTH_RADIUS, horizonFrom, localFrame } from "../core/ellipsoid";
import type { Materials } from "../render/materials";
import { distantTrees } from "../render/tree-shapes";
import { type Address, FINEST_ZOOM, widthInMetres } from "./address";
import { partIn, skirtOf } from "./fallbacks";
import type { PartData, TileData } from "./packing";

export const GROUND_PARTS = ["terrain", "roads", "water"];
const SOLID_PARTS = [...GROUND_PARTS, "structures"];
// As shares of a tile's width. It errs by the first for the roads, houses and shores that it leaves out.
// A cliff's heights may be far off, but it is out of place by no more than the second.
const [LEAST_ERROR, MOST_ERROR] = [1 / 256, 1 / 128];
// In metres.
const HIGHEST_LAND = 9000;
// A fallback may lack buildings and trees this many metres tall. Its skirt is as deep as this share of its tile.
const [TALLEST, SKIRT] = [60, 1 / 32];
// In metres: how far the shader may move a blade or a cabin from where its tile has it.
const SWING = 120;
const inTile = new Vector3();

/** One mesh tile, ready to draw, or a share of one that stands in for a finer. Its parent's frame is Earth-centred. */
export class Tile extends Group {
  readonly box = new Box3();
  /** What the finer tiles of its area lie within. */
  readonly bounds: Box3;
  readonly parts = new Map<string, BufferGeometry>();
  readonly meshes = new Map<string, Mesh>();
  /** The tile that it was cut from, or else itself. */
  readonly whole: Tile;
  /** Metres by which the place departs from this tile's triangles. Of a fallback, the least that its area's may. */
  readonly error: number;
  /** From how many metres off at sea level its top is seen. */
  readonly horizon: number;
  readonly fromEarth: Matrix4;
  private readonly textures: Texture[];
  private readonly owned: { dispose(): void }[] = [];
  private readonly trees = new Map<BufferGeometry, MeshBVH>();

  /** `address` says how fine it is, and `area` what it covers. */
  constructor(
    readonly address: Address,
    private readonly data: TileData,
    private readonly materials: Materials,
    readonly area = address,
    whole?: Tile,
  ) {
    super();
    this.whole = whole ?? this;
    this.matrixAutoUpdate = false;
    this.matrix.copy(localFrame(data.origin));
    this.fromEarth = this.matrix.clone().invert();
    this.matrixWorldNeedsUpdate = true;
    this.textures = whole?.textures ?? data.images.map((image) => this.textureOf(image));
    if (this.colours) this.colours.colorSpace = SRGBColorSpace;
    for (const part of data.parts) {
      const geometry = geometryOf(part);
      this.parts.set(part.name, geometry);
      this.box.union(geometry.boundingBox as Box3);
      // The lights of all tiles are drawn together.
      if (part.name === "lights") continue;
      const mesh = this.addMesh(this.meshOf(part.name, geometry));
      this.meshes.set(part.name, mesh);
      if (whole && part.name === "terrain")
        this.addMesh(new Mesh(geometryOf(skirtOf(part, SKIRT * widthInMetres(address))), mesh.material));
    }
    const [width, isWater] = [widthInMetres(area), this.parts.size === 1 && this.parts.has("water")];
    const least = isWater ? LEAST_ERROR / 2 : LEAST_ERROR;
    this.error = width * MathUtils.clamp(whole ? 0 : data.geometricError / width, least, MOST_ERROR);
    this.bounds = this.box.clone();
    if (whole && !isWater) this.bounds.max.y += Math.min(data.geometricError, whole.error) + TALLEST;
    // The ground curves away from the tile's frame, so what is far from its middle is higher than the box says.
    const { min, max } = this.bounds;
    const reach = (low: number, high: number) => (isWater ? Math.max(low, -high, 0) : Math.max(-low, high));
    const top = max.y + (reach(min.x, max.x) ** 2 + reach(min.z, max.z) ** 2) / (2 * EARTH_RADIUS);
    this.horizon = horizonFrom(Math.min(top, HIGHEST_LAND));
  }

  /** For a finer tile that it covers. */
  fallbackFor(area: Address): Tile {
    const parts = this.data.parts.flatMap((part) => partIn(part, this.address, area) ?? []);
    return new Tile(this.address, { ...this.data, parts }, this.materials, area, this.whole);
  }

  get keepsLeft(): boolean {
    return Boolean(this.data.keepsLeft);
  }

  get colours(): Texture | undefined {
    return this.textures[0];
  }

  /** Frees what the GPU holds of it, which is sent again when it is next drawn. */
  rest(): void {
    for (const mesh of this.children as Mesh[]) mesh.geometry.dispose();
    for (const texture of this.textures) texture.dispose();
  }

  /** Metres along an Earth-centred ray to the first surface, or Infinity if none is within `reach`. */
  raycastSurface(earthRay: Ray, reach: number, parts = SOLID_PARTS): number {
    const ray = earthRay.clone().applyMatrix4(this.fromEarth);
    let nearest = Number.POSITIVE_INFINITY;
    for (const geometry of parts.map((name) => this.parts.get(name))) {
      if (!geometry?.boundingBox || !reaches(ray, reach, geometry.boundingBox)) continue;
      const tree =
        this.trees.get(geometry) ?? new MeshBVH(geometry, { indirect: true, setBoundingBox: false });
      this.trees.set(geometry, tree);
      nearest = Math.min(nearest, tree.raycastFirst(ray, DoubleSide, 0, reach)?.distance ?? nearest);
    }
    return nearest;
  }

  get lacksPhoto(): boolean {
    return this.whole === this && this.photo?.value === null;
  }

  drape(image: ImageBitmap): void {
    const value = Object.assign(this.textureOf(image), { anisotropy: 8 });
    Object.assign(this.photo as object, { value });
  }

  get hasBoats(): boolean {
    return Boolean(this.data.mooredBoats);
  }

  get castsShadows(): boolean {
    return this.address.z >= FINEST_ZOOM - 2;
  }

  get meanHeight(): number {
    return (this.box.min.y + this.box.max.y) / 2;
  }

  /** Metres from an Earth-centred point to the tile's bounds. */
  distanceTo(point: Vector3): number {
    return this.bounds.distanceToPoint(inTile.copy(point).applyMatrix4(this.fromEarth));
  }

  /** From the tile's frame to the frame that `earthToScene` leads to. */
  toScene(earthToScene: Matrix4): Matrix4 {
    return new Matrix4().multiplyMatrices(earthToScene, this.matrix);
  }

  override dispose(): void {
    this.removeFromParent();
    for (const resource of this.owned) resource.dispose();
  }

  private get photo(): { value: Texture | null } | undefined {
    return (this.meshes.get("terrain")?.material as ShaderMaterial | undefined)?.uniforms.photo;
  }

  private textureOf(image: ImageBitmap): Texture {
    const texture = Object.assign(new Texture(image), { flipY: false, needsUpdate: true });
    this.owned.push(texture, { dispose: () => image.close() });
    return texture;
  }

  private addMesh(mesh: Mesh): Mesh {
    this.owned.push(mesh.geometry);
    this.add(mesh);
    return Object.assign(mesh, { matrixAutoUpdate: false, receiveShadow: true });
  }

  private meshOf(name: string, geometry: BufferGeometry): Mesh {
    const { materials } = this;
    if (name === "trees") return new Mesh(distantTrees(geometry), materials.distantTrees);
    if (name === "machinery") (geometry.boundingSphere as Sphere).radius += SWING;
    if (name !== "terrain") return new Mesh(geometry, materials.forPart(name));
    if (this.whole !== this) return new Mesh(geometry, this.whole.meshes.get(name)?.material);
    const material = materials.terrain(this.textures, this.address.z === FINEST_ZOOM, this.data.snowLine);
    this.owned.push(material);
    return new Mesh(geometry, material);
  }
}

function geometryOf({ attributes, index }: PartData): BufferGeometry {
  const geometry = new BufferGeometry().setIndex(index ? new BufferAttribute(index, 1) : null);
  for (const [name, { array, size }] of Object.entries(attributes))
    geometry.setAttribute(name, new BufferAttribute(array, size, array instanceof Uint16Array));
  geometry.computeBoundingBox();
  geometry.boundingSphere = (geometry.boundingBox as Box3).getBoundingSphere(new Sphere());
  return geometry;
}

function reaches(ray: Ray, reach: number, box: Box3): boolean {
  if (box.containsPoint(ray.origin)) return true;
  const entry = ray.intersectBox(box, new Vector3());
  return entry !== null && entry.distanceTo(ray.origin) <= reach;
}

/** What a tile's error is at least, if it has any land. */
export function leastError(address: Address): number {
  return widthInMetres(address) * LEAST_ERROR;
}
