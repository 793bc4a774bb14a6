import { type BufferGeometry, Matrix4, Vector3 } from "three";
import type { Tile } from "../tiles/tile";

/** Tells when the tiles' geometry around a moving point has to be gathered anew. */
export class Neighbourhood {
  private readonly centre = new Vector3();
  private readonly earthToScene = new Matrix4();
  private tileIds = "";

  /** `slack` is how many metres the point may move before that. */
  constructor(
    private readonly part: string,
    private readonly slack: number,
  ) {}

  ifChanged(
    centre: Vector3,
    radius: number,
    tiles: Tile[],
    earthToScene: Matrix4,
  ): { geometry: BufferGeometry; toScene: Matrix4 }[] | undefined {
    const onEarth = centre.clone().applyMatrix4(earthToScene.clone().invert());
    const near = tiles.filter((tile) => {
      const box = tile.parts.get(this.part)?.boundingBox;
      return box && box.distanceToPoint(onEarth.clone().applyMatrix4(tile.fromEarth)) < radius;
    });
    const tileIds = [radius, ...near.map((tile) => tile.id)].join();
    const hasMoved = centre.distanceTo(this.centre) > this.slack || !earthToScene.equals(this.earthToScene);
    if (tileIds === this.tileIds && !(hasMoved && near.length)) return undefined;
    this.tileIds = tileIds;
    this.centre.copy(centre);
    this.earthToScene.copy(earthToScene);
    return near.map((tile) => ({
      geometry: tile.parts.get(this.part) as BufferGeometry,
      toScene: tile.toScene(earthToScene),
    }));
  }
}
