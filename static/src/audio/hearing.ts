import { type Camera, MathUtils, Vector3 } from "three";
import type { Engine } from "../kinds/engines";
import { kindOf } from "../kinds/registry";
import type { SoundDesign } from "../service/types";
import type { Body } from "../vehicles/body";
import { loudnessOf, type Path } from "./voice";

const MOST_HEARD = 4;
// As RMS: what is too faint to play, and the most that all may add up to.
const [FAINTEST, LOUDEST] = [0.002, 0.125];
// One that is being heard keeps its place until another is louder by this factor.
const LOYALTY = 1.3;
// In m/s. Half of it is the most that shifts a pitch.
const SPEED_OF_SOUND = 340;
// Air halves the cutoff of this many hertz over this many metres.
const [CLEAR, HAZE] = [16_000, 120];
// The share of another vehicle's sound that enters a cabin, beside what the cabin lets in of its own.
const THROUGH_WALLS = 0.5;
// The player's own vehicle never sounds farther off than this many times its chase camera.
const FARTHEST_OWN = 2;
const WIDEST_PAN = 0.8;

export interface AudibleSource {
  id: string;
  design: SoundDesign;
  engines: Engine[];
  speed: number;
  path: Path;
  level: number;
}

/** The few vehicles that are loudest at the camera. */
export function hear(
  bodies: Body[],
  camera: Camera,
  isInside: boolean,
  has: (id: string) => boolean,
): AudibleSource[] {
  const player = bodies.find((body) => body.isPlayer);
  const cabin = isInside ? player?.type.sound?.cabin : undefined;
  const found: AudibleSource[] = [];
  for (const body of bodies) {
    const { id, type, speed, isPlayer } = body;
    const [design, engines] = [type.sound, kindOf(type).engines?.(body) ?? []];
    if (!design || !(engines.length || isPlayer)) continue;
    const path = pathFrom(body, camera, player);
    if (cabin) {
      path.gain *= cabin.gain * (isPlayer ? 1 : THROUGH_WALLS);
      path.cutoff = Math.min(path.cutoff, cabin.cutoff);
    }
    const level = path.gain * loudnessOf(design, engines, speed);
    if (level > (isPlayer ? 0 : FAINTEST)) found.push({ id, design, engines, speed, path, level });
  }
  const rank = ({ id, level }: AudibleSource) =>
    (id === player?.id ? 1 : 0) + level * (has(id) ? LOYALTY : 1);
  const heard = found.sort((a, b) => rank(b) - rank(a)).slice(0, MOST_HEARD);
  const room = Math.min(LOUDEST / Math.hypot(...heard.map(({ level }) => level)), 1);
  for (const { path } of heard) path.gain *= room;
  return heard;
}

/** The level falls with the distance, from that of the type's chase camera on. */
function pathFrom(body: Body, camera: Camera, player: Body | undefined): Path {
  const offset = new Vector3().setFromMatrixPosition(body.matrix).sub(camera.position);
  const near = body.type.chase.distance * body.matrix.getMaxScaleOnAxis();
  const distance = MathUtils.clamp(offset.length(), near, body.isPlayer ? FARTHEST_OWN * near : Infinity);
  const path = { gain: near / distance, cutoff: CLEAR / (1 + (distance - near) / HAZE), pan: 0, doppler: 1 };
  if (body.isPlayer) return path;
  offset.normalize();
  const away = (mover: Body | undefined) => {
    if (!mover) return 0;
    const ahead = new Vector3().setFromMatrixColumn(mover.matrix, 2).normalize();
    return MathUtils.clamp(mover.speed * ahead.dot(offset), -SPEED_OF_SOUND / 2, SPEED_OF_SOUND / 2);
  };
  path.doppler = (SPEED_OF_SOUND + away(player)) / (SPEED_OF_SOUND + away(body));
  path.pan = WIDEST_PAN * offset.dot(new Vector3(1, 0, 0).applyQuaternion(camera.quaternion));
  return path;
}
