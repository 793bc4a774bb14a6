import assert from "node:assert/strict";
import { test } from "node:test";
import { Controller, response, setStick } from "../src/input/controller";
import { bindingsOf } from "../src/kinds/registry";
import { StampEditor } from "../src/ui/stamp-editor";
import { near, statusOf } from "./support";

/** `controls` are as the service would hold them. */
function hands(kind, fields) {
  const [status, controls, commands] = [statusOf(kind, fields), {}, []];
  const controller = new Controller({
    status: () => status,
    onControls: (changes) => Object.assign(controls, changes),
    onCommand: (command) => commands.push(command),
  });
  controller.adopt(bindingsOf(status, undefined));
  const tap = (code) => [1, 0].map((depth) => controller.set(code, depth));
  return { controller, status, controls, commands, tap };
}

test("opposite keys cancel, a trigger acts by degrees, and all come up together", () => {
  const { controller, controls } = hands("car");
  for (const code of ["KeyA", "ArrowRight", "Space"]) controller.set(code, 1);
  controller.set("PadRT", 0.4);
  assert.deepEqual(controls, { steering: 0, brake: true, throttle: 0.4 });
  controller.releaseAll();
  assert.deepEqual(controls, { steering: 0, brake: false, throttle: 0 });
});

test("a command is given once for each press", () => {
  const { controller, commands } = hands("car");
  for (const depth of [0.5, 1, 0, 1]) controller.set("KeyR", depth);
  assert.deepEqual(commands, ["recover", "recover"]);
});

test("a stick that is pulled back raises the nose, and does nothing near its middle", () => {
  const { controller, controls } = hands("aircraft");
  setStick(controller, -0.5, 1);
  assert.deepEqual(controls, { roll: -0.5, pitch: 1 });
  assert.deepEqual([-1, -0.1, 0.1, 1].map(response), [-1, 0, 0, 1]);
});

test("a lever starts where the aircraft has it, moves by a hundredth for a tap, and stops at full", (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const { controller, controls, tap } = hands("aircraft", { power: 0.6 });
  tap("PageUp");
  t.mock.timers.tick(1000);
  near(controls.power, 0.61);
  controller.set("PageUp", 1);
  for (let i = 0; i < 200; i++) t.mock.timers.tick(10);
  assert.equal(controls.power, 1);
});

test("the gear stays down on the ground", () => {
  const { status, controls, tap } = hands("aircraft", { grounded: true, gearDown: true });
  tap("KeyG");
  assert.deepEqual(controls, {});
  status.grounded = false;
  tap("KeyG");
  assert.deepEqual(controls, { gear: false });
});

test("a boat's throttle weighs the anchor, and Space opposes the way until that is off", () => {
  const { controller, status, controls, tap } = hands("boat", { anchored: true, headway: 3 });
  tap("KeyW");
  controller.set("Space", 1);
  assert.deepEqual(controls, { anchor: false, throttle: -1 });
  status.headway = 0;
  controller.follow();
  near(controls.throttle, 0);
});

/** Hands that have let go for an autopilot. What they sent before is forgotten. */
function handedOver(kind, pressed, fields) {
  const own = hands(kind, fields);
  for (const [code, depth] of Object.entries(pressed)) own.controller.set(code, depth);
  own.controller.handOver();
  const last = { ...own.controls };
  for (const name of Object.keys(last)) delete own.controls[name];
  own.status.autopilot = { state: "following", remaining: 100 };
  return { ...own, last };
}

test("under an autopilot nothing is sent for a release, a blur, a new link or a stick that drifts", () => {
  const { controller, controls, commands, last, status, tap } = handedOver("car", {
    KeyW: 1,
    StickLeft: 0.8,
  });
  assert.deepEqual(last, { throttle: 0, steering: 0 });
  controller.set("KeyW", 0);
  for (const right of [-0.85, -0.5, 0, 0.03, 0.1, 0.02]) setStick(controller, right, 0);
  tap("KeyV");
  controller.releaseAll();
  controller.adopt(bindingsOf(status, undefined));
  controller.sendHeld();
  assert.deepEqual([controls, commands], [{}, ["view"]]);
});

test("a touch takes over all that the hands hold, so no brake or steering of the autopilot's is left", () => {
  const { controller, controls } = handedOver("car", {});
  controller.set("PadRT", 0.05);
  controller.set("PadRT", 0.3);
  assert.deepEqual(controls, { throttle: 0.3, steering: 0, brake: false });
  controller.set("PadRT", 0);
  assert.equal(controls.throttle, 0);
});

test("a lever and a switch go on from where the autopilot has put them, and a held lever stops", (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const { controller, controls, status, tap } = handedOver(
    "aircraft",
    { PageUp: 1 },
    { power: 0.1, flaps: false },
  );
  t.mock.timers.tick(1000);
  controller.set("PageUp", 0);
  assert.deepEqual(controls, {});
  Object.assign(status, { power: 0.8, flaps: true });
  tap("PageDown");
  tap("KeyF");
  near(controls.power, 0.79);
  assert.equal(controls.flaps, false);
});

test("when the autopilot goes off, a key that is held acts, and still hands leave a program's controls alone", () => {
  const [holding, still] = [handedOver("car", { KeyW: 1 }), handedOver("car", {})];
  for (const { controller } of [holding, still]) controller.resume();
  assert.deepEqual([holding.controls.throttle, still.controls], [1, {}]);
});

test("a stamp that is turned round and round is never sent more than one turn", () => {
  const element = () => ({ setAttribute() {}, append() {} });
  Object.assign(globalThis, { document: { createElement: element }, Option: Object });
  const [sent, menu] = [[], { close() {}, open: (_x, _y, _title, items) => Object.assign(menu, { items }) }];
  const stamps = { change: async (_, { heading }) => sent.push(heading) };
  new StampEditor([], stamps, menu, {}).click({ stamp: { heading: 0.1 } }, 0, 0);
  for (let i = 0; i < 40; i++) menu.items.find(({ label }) => label === "Turn").act();
  assert.ok(Math.max(...sent) < 2 * Math.PI);
  near(sent.at(-1), Math.PI + 0.1);
});
