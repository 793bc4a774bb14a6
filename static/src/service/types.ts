// The service's JSON, by the page's names for it. `npm run typecheck` generates the schema.
import type { components, paths } from "../../openapi/schema";
import type { Status } from "../api/wire";

export type * from "../api/wire";

type Schemas = components["schemas"];
type Takes<Body> = { requestBody?: { content: { "application/json": Body } } };
type OnlyStreamed = "paused" | "tape" | "cuts" | "orbit";

/** What a route takes. The generator makes a field that has a default a required one, which this undoes. */
export type Post<Path extends keyof paths> =
  paths[Path]["post"] extends Takes<infer Body> ? Partial<Body> : never;

export type Health = Schemas["Health"];
export type Place = Schemas["PlaceInfo"];
export type Bounds = Place["bounds"];
export type SearchResult = Schemas["SearchResult"];
export type SoundDesign = Schemas["Sound"];
export type SoundLayer = Schemas["PulseTrain"];
export type Seat = Schemas["Seat"];
export type Attitude = Pick<Status, "heading" | "pitch" | "roll">;
export type CrowdState = Schemas["CrowdMessage"]["crowd"];
export type CrowdChanges = Schemas["CrowdChanges"];
export type AirfieldPlan = NonNullable<CrowdState["airfield"]>;
export type ViewInfo = Schemas["ViewInfo"];
export type WorldInfo = Schemas["WorldInfo"];
export type Roster = Schemas["Roster"];
export type Parts = State["parts"];

/** Of a vehicle or a person. Which of the optional fields it has depends on its kind. */
export interface BodyType
  extends Omit<Schemas["CarType"], "kind" | "spec">,
    Partial<Pick<Schemas["AircraftType"], "arcade" | "airfieldLabel">> {
  kind: string;
  spec: { length: number; solver?: string } & Partial<
    Schemas["CarSpec"] & Schemas["BoatSpec"] & Omit<Schemas["AirplaneSpec"], "solver">
  >;
}

export type PersonType = BodyType & Pick<Schemas["WalkerType"], "eyeHeight" | "hipHeight">;

/** The page also makes one of a reply's status. */
export interface State
  extends Omit<Schemas["StateMessage"], "status" | OnlyStreamed>,
    Partial<Pick<Schemas["StateMessage"], OnlyStreamed>> {
  status: Status;
}

/** A GeoJSON tile of points. */
export interface PointTile<Properties> {
  features: { geometry: { coordinates: [longitude: number, latitude: number] }; properties: Properties }[];
}
