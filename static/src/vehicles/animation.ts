import { MathUtils } from "three";
import { kindOf } from "../kinds/registry";
import type { InstancedModel } from "../models/instanced-model";
import type { Body } from "./body";

// Metres of two steps at a walk, and what each m/s adds.
const [STRIDE, STRIDE_GAIN] = [1.0, 0.36];
// Radians about X of the thighs, shins and arms of someone who sits.
const [THIGHS, SHINS, ARMS_ON_WHEEL, ARMS_IN_LAP] = [-1.7, 0.75, -0.95, -0.55];
const SIDES = ["left", "right"].map((side, i) => ({
  thigh: `thigh_${side}`,
  shin: `shin_${side}`,
  arm: `arm_${side}`,
  lag: i * Math.PI,
}));

export const PERSON_JOINTS = ["head", ...SIDES.flatMap(({ thigh, shin, arm }) => [thigh, shin, arm])];

/** What a body's pose keeps from frame to frame. It is empty at first. */
export type AnimationState = number[];

/** Moves the nodes that a vehicle's type binds. */
export function bind(instances: InstancedModel, body: Body, memory: AnimationState, elapsed: number): void {
  for (const [i, binding] of body.type.bindings.entries()) {
    const { node, axis, source, gain, offset, limits, lag, flicker } = binding;
    let value = offset + gain * read(body, source);
    if (limits) value = MathUtils.clamp(value, ...limits);
    if (lag) value = memory[i] = MathUtils.damp(memory[i] ?? value, value, 1 / lag, elapsed);
    const dip = flicker && flicker * (body.parts.power ?? 0) * Math.random();
    for (const joint of instances.joints(node)) {
      if (axis === "visible") joint.opacity *= Number(value !== 0);
      else if (axis === "opacity") joint.opacity *= MathUtils.clamp(value, 0, 1) * (1 - dip);
      else if (axis === "facing") joint.isFacing = value !== 0;
      else if (axis === "across") joint.isAcross = value !== 0;
      else joint.turn[axis] += value;
    }
  }
}

export function walk(people: InstancedModel, speed: number, memory: AnimationState, elapsed: number): void {
  memory[0] = (memory[0] ?? 0) + (2 * Math.PI * speed * elapsed) / (STRIDE + STRIDE_GAIN * speed);
  const swing = 0.36 * Math.sqrt(speed);
  for (const { thigh, shin, arm, lag } of SIDES) {
    const phase = memory[0] + lag;
    bend(people, thigh, -swing * (Math.sin(phase) + 0.2));
    bend(people, shin, swing * (0.2 + 1.7 * Math.max(Math.cos(phase + 0.4), 0)));
    bend(people, arm, 0.8 * swing * Math.sin(phase));
  }
}

/** One through whose eyes the camera looks is drawn without a head. */
export function sit(people: InstancedModel, isDriver: boolean, hasHead: boolean): void {
  for (const { thigh, shin, arm } of SIDES) {
    bend(people, thigh, THIGHS);
    bend(people, shin, SHINS);
    bend(people, arm, isDriver ? ARMS_ON_WHEEL : ARMS_IN_LAP);
  }
  for (const head of people.joints("head")) head.opacity = Number(hasHead);
}

function bend(people: InstancedModel, name: string, angle: number): void {
  for (const joint of people.joints(name)) joint.turn.x = angle;
}

/** The service reports most sources. The rest follow from the body. */
function read(body: Body, source: string): number {
  const reported = body.parts[source];
  if (reported !== undefined) return reported;
  if (source === "speed") return body.speed;
  if (source === "rpm") return kindOf(body.type).engines?.(body)[0]?.rpm ?? 0;
  if (source !== "heading") return 0;
  const [east = 0, , south = 0] = body.matrix.elements.slice(8);
  return Math.atan2(east, -south);
}
