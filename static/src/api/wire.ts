// The service's JSON that embedders see. Latitude and longitude are degrees, and other angles radians.
import type { components } from "../../openapi/schema";

type Schemas = components["schemas"];
type Extras<Reply> = Partial<Omit<Reply, keyof Schemas["Status"]>>;

export type Mode = "orbit" | "walk" | "drive" | "fly" | "boat";
export type Camera = Exclude<Status["view"], "orbit">;
export type Controls = Record<string, number | boolean | EngineControls>;
export type EngineControls = Record<string, { power?: number; enabled?: boolean }>;
export type Position = Schemas["Point"];
export type Start = Position & { heading?: number };
export type Conditions = Schemas["Conditions"];
export type ConditionsChange = { water?: Water; wind?: Conditions["wind"] };
type Wave = Schemas["Wave"];
export type Water = Partial<Omit<Schemas["Water"], "waves">> & {
  waves?: (Omit<Wave, "direction"> & Partial<Wave>)[];
};
export type Behaviour = Pick<Schemas["Behaviour"], "kind"> & Partial<Schemas["Behaviour"]>;
export type TrafficSettings = Schemas["TrafficSettings"];
/** A parked or an ambient car. */
export type LightCar = Schemas["LightCar"];
export type PedestrianStatus = Schemas["PedestrianStatus"];
export type SignalStatus = Schemas["SignalStatus"];
export type LidarSettings = Partial<Schemas["LidarSettings"]>;
export type LidarScan = Schemas["LidarScan"];
export type SightPoint = Schemas["SightPoint"];
/** It `leavesData` if it has passed outside the place's data. */
export type LineOfSight = { visible: boolean; hit?: Schemas["Obstruction"]; leavesData?: boolean };
export type EngineStatus = Schemas["EngineStatus"];
/** Of the middle of its runway. */
export type AirfieldStatus = Schemas["AirfieldStatus"];
/** Only a public service says whether it `isOwn`. */
export type Stamp = Omit<Schemas["StampInfo"], "isOwn"> & { isOwn?: boolean };
export type Waypoint = Position & Partial<Schemas["Waypoint"]>;
export type Itinerary = { waypoints: Waypoint[]; land?: boolean };
export type AutopilotStatus = Schemas["AutopilotStatus"];
export type Member = Schemas["Member"];
export type PlayerStatus = Schemas["PlayerStatus"];
/** A GeoJSON Feature. */
export type Route = Schemas["RouteFeature"];
export type RouteStep = Schemas["RouteStep"];
export type RaceCourse = Schemas["RaceCourse"];
export type RaceGate = Schemas["RaceGate"];
export type RaceGhost = Schemas["RaceGhost"];
export type RaceResult = Schemas["RaceResult"];
export type RaceStanding = Schemas["RaceStanding"];
export type RaceStatus = Schemas["RaceStatus"];
/** A snapshot, a recording or the stamps. It is to be stored and handed back whole. */
export type Saved = Pick<Schemas["Envelope"], "format" | "version">;
/** A recording is `full` once it has reached its size limit. */
export type Tape = "recording" | "full" | "replaying" | null;

/** Which of the optional fields it has depends on its `kind`, which is null in orbit. */
export interface Status
  extends Omit<Schemas["Status"], "kind">,
    Extras<Schemas["WalkerStatus"]>,
    Extras<Schemas["CarStatus"]>,
    Extras<Schemas["BoatStatus"]>,
    Extras<Schemas["AircraftStatus"]> {
  kind: string | null;
}
