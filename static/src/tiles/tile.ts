import {
  Box3,
  type BufferGeometry,
  DoubleSide,
  Group,
  MathUtils,
  Matrix4,
  Mesh,
  type Ray,
  type ShaderMaterial,
  Texture,
  Vector3,
} from "three";
import { type GLTF, GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { MeshBVH } from "three-mesh-bvh";
import { EARTH_RADIUS, horizonFrom, localFrame } from "../ellipsoid";
import type { Materials } from "../render/materials";
import { distantTrees } from "../render/trees/trees";
import { type Address, FINEST_ZOOM, widthInMetres } from "./address";

const FORMAT_VERSION = 1;
export const GROUND_PARTS = ["terrain", "roads", "water"];
const SOLID_PARTS = [...GROUND_PARTS, "structures"];
// As shares of a tile's width. It errs by the first for the roads, houses and shores that it leaves out.
// A cliff's heights may be far off, but it is out of place by no more than the second.
const [LEAST_ERROR, MOST_ERROR] = [1 / 256, 1 / 128];
// In metres.
const HIGHEST_LAND = 9000;
const inTile = new Vector3();

/** One mesh tile, ready to draw. Its parent's frame is Earth-centred. */
export class Tile extends Group {
  readonly box = new Box3();
  readonly parts = new Map<string, BufferGeometry>();
  readonly meshes = new Map<string, Mesh>();
  readonly colours: Texture | undefined;
  /** Metres by which the place departs from this tile's triangles. */
  readonly error: number;
  /** From how many metres off at sea level its top is seen. */
  readonly horizon: number;
  readonly fromEarth: Matrix4;
  private readonly snowLine: number;
  private readonly owned: { dispose(): void }[] = [];
  private readonly trees = new Map<BufferGeometry, MeshBVH>();

  static async parse(address: Address, data: ArrayBuffer, materials: Materials): Promise<Tile> {
    const gltf = await new GLTFLoader().parseAsync(data, "");
    if (gltf.scene.userData.version !== FORMAT_VERSION) {
      throw new Error("the service's tiles are of another version than this page: reload it");
    }
    return new Tile(address, gltf, await gltf.parser.getDependencies("texture"), materials);
  }

  private constructor(
    readonly address: Address,
    { scene }: GLTF,
    textures: Texture[],
    materials: Materials,
  ) {
    super();
    this.matrixAutoUpdate = false;
    this.matrix.copy(localFrame(scene.userData.origin));
    this.fromEarth = this.matrix.clone().invert();
    this.matrixWorldNeedsUpdate = true;
    this.snowLine = scene.userData.snowLine;
    this.colours = textures[0];
    for (const texture of textures)
      this.owned.push(texture, { dispose: () => (texture.image as ImageBitmap).close?.() });
    for (const { name, geometry } of scene.children as Mesh[]) {
      this.parts.set(name, geometry);
      this.box.union(geometry.boundingBox as Box3);
      const mesh = this.meshOf(name, geometry, textures, materials);
      mesh.matrixAutoUpdate = false;
      this.meshes.set(name, mesh);
      mesh.receiveShadow = true;
      this.owned.push(mesh.geometry);
      this.add(mesh);
    }
    const [width, isWater] = [widthInMetres(address), this.parts.size === 1 && this.parts.has("water")];
    const least = isWater ? LEAST_ERROR / 2 : LEAST_ERROR;
    this.error = width * MathUtils.clamp(scene.userData.geometricError / width, least, MOST_ERROR);
    // The ground curves away from the tile's frame, so its corners are higher than the box says.
    const top = this.box.max.y + (isWater ? 0 : width ** 2 / (4 * EARTH_RADIUS));
    this.horizon = horizonFrom(Math.min(top, HIGHEST_LAND));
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
    return this.photo?.value === null;
  }

  drape(image: ImageBitmap): void {
    const value = Object.assign(new Texture(image), { flipY: false, anisotropy: 8, needsUpdate: true });
    this.owned.push(value, { dispose: () => image.close() });
    Object.assign(this.photo as object, { value });
  }

  get castsShadows(): boolean {
    return this.address.z >= FINEST_ZOOM - 2;
  }

  get meanHeight(): number {
    return (this.box.min.y + this.box.max.y) / 2;
  }

  /** Metres from an Earth-centred point to the tile's box. */
  distanceTo(point: Vector3): number {
    return this.box.distanceToPoint(inTile.copy(point).applyMatrix4(this.fromEarth));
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

  private meshOf(name: string, geometry: BufferGeometry, textures: Texture[], materials: Materials): Mesh {
    if (name === "trees") return new Mesh(distantTrees(geometry), materials.distantTrees);
    if (name !== "terrain") return new Mesh(geometry, materials.forPart(name));
    const material = materials.terrain(textures, this.address.z === FINEST_ZOOM, this.snowLine);
    this.owned.push(material);
    return new Mesh(geometry, material);
  }
}

function reaches(ray: Ray, reach: number, box: Box3): boolean {
  if (box.containsPoint(ray.origin)) return true;
  const entry = ray.intersectBox(box, new Vector3());
  return entry !== null && entry.distanceTo(ray.origin) <= reach;
}

/** What a tile's error is at least, whatever it turns out to hold. */
export function leastError(address: Address): number {
  return (widthInMetres(address) * LEAST_ERROR) / 2;
}
