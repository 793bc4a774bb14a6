import type { BodyType, Parts, Seat } from "../service/types";

/** Where its rider's hips are. In a car with right-hand drive, the driver's row has changed sides. */
export function seatPosition(type: BodyType, seat: Seat, parts: Parts): Seat["position"] {
  const [x, y, z] = seat.position;
  const isInFront = type.seats.some(({ role, position }) => role === "driver" && position[2] === z);
  return [parts.rightHandDrive && isInFront ? -x : x, y, z];
}

/** The parts that tell the side of a car which the service does not describe, such as an ambient one. */
export function sideOf(type: BodyType, keepsLeft: boolean | undefined): Parts {
  return keepsLeft && type.bindings.some(({ source }) => source === "rightHandDrive")
    ? { rightHandDrive: 1 }
    : {};
}
