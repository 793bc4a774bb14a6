import type { Vector3 } from "three";
import { earthPoint } from "../core/ellipsoid";
import type { Service } from "../service/service";
import type { PointTile, Position } from "../service/types";
import type { Tile } from "../tiles/tile";

export interface Name extends Position {
  /** The same in every tile that has it. */
  key: string;
  name: string;
  kind: string;
  group: "settlement" | "district" | "water" | "peak" | "land";
  /** From 0 to 100. */
  prominence: number;
  /** Roughly how many metres it is across. */
  span?: number;
  elevation?: number;
  /** Earth-centred, at sea level. */
  foot: Vector3;
}

type NameTile = PointTile<Omit<Name, "key" | "foot" | keyof Position>>;

// The names of the ground in a tile come from its ancestors at these zooms, which few tiles thus cover.
const ZOOMS = [3, 5, 7, 9, 11, 13];
const SPARE_TILES = 64;
const MOST_REQUESTS = 4;
const RETRY_MILLISECONDS = 15_000;

/** The names over the tiles in sight. While terrain loads they come one tile at a time, which leaves it its connections. */
export class Names {
  /** Counts the tiles that have come or failed. */
  arrivals = 0;
  private readonly tiles = new Map<string, { names: Name[]; failedAt?: number }>();
  private wanted: string[] = [];
  private readonly loading = new Set<string>();

  constructor(
    private readonly service: Service,
    private readonly terrain: { pending: number },
  ) {}

  get isPending(): boolean {
    return this.wanted.some((address) => !this.tiles.has(address));
  }

  /** Those that have come. The rest are sent for. */
  over(cover: Tile[]): Name[] {
    const addresses = cover.flatMap(({ visible, area: { z, x, y } }) => {
      const zooms = visible ? ZOOMS.filter((zoom) => zoom <= z).slice(-2) : [];
      return zooms.map((zoom) => `${zoom}/${x >> (z - zoom)}/${y >> (z - zoom)}`);
    });
    this.wanted = [...new Set(addresses)].sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10));
    const spare = [...this.tiles.keys()].filter((address) => !this.wanted.includes(address));
    for (const address of spare.slice(0, -SPARE_TILES)) this.tiles.delete(address);
    this.load();
    return this.wanted.flatMap((address) => this.tiles.get(address)?.names ?? []);
  }

  dispose(): void {
    this.wanted = [];
  }

  private async load(): Promise<void> {
    const address = this.wanted.find((each) => {
      if (this.loading.has(each)) return false;
      const tile = this.tiles.get(each);
      return !tile || performance.now() - (tile.failedAt ?? Number.NaN) > RETRY_MILLISECONDS;
    });
    if (this.loading.size >= (this.terrain.pending ? 1 : MOST_REQUESTS) || !address) return;
    this.loading.add(address);
    this.load();
    try {
      const { features } = await this.service.get<NameTile>(`tiles/names/${address}.geojson`);
      this.tiles.set(address, { names: features.map(nameOf) });
    } catch {
      // The terrain comes from the same sources, and its failure is the one that is shown.
      this.tiles.set(address, { names: [], failedAt: performance.now() });
    }
    this.loading.delete(address);
    this.arrivals++;
    this.load();
  }
}

function nameOf({ geometry, properties }: NameTile["features"][0]): Name {
  const [longitude, latitude] = geometry.coordinates;
  const key = `${properties.name} ${properties.group} ${latitude.toFixed(1)} ${longitude.toFixed(1)}`;
  return { ...properties, key, latitude, longitude, foot: earthPoint({ latitude, longitude }) };
}
