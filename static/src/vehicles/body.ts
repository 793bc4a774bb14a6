import type { Matrix4 } from "three";
import type { EngineInputs } from "../kinds/engines";

export interface Rider {
  id: string;
  color: string | null;
  seat: string;
  hasHead?: boolean;
}

/** A vehicle or a walker, as it is to be drawn now. */
export interface Body extends EngineInputs {
  id: string;
  color: string | null;
  /** From body axes to the scene. */
  matrix: Matrix4;
  riders: Rider[];
  isPlayer?: boolean;
}
