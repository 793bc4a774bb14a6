import type { CameraState, EarthView } from "../api/view";
import { SceneView } from "../scene/scene-view";
import type { Conditions, Roster, Status, TrafficSettings } from "../service/types";
import type { ViewContext } from "./context";
import { Events } from "./events";
import { FrameLoop } from "./frame-loop";
import { actorsOf, airfieldOf, stampsOf, trafficOf, vehiclesOf } from "./handles";
import { atRest, Player } from "./player";
import { Preferences } from "./preferences";
import { ignore, Presenter } from "./presenter";
import { savesOf } from "./saves";

/** Joins the service's view, the picture and the user's side of it, and gives the host its handle on them. */
export function createView(context: ViewContext): EarthView {
  const { service, stage, scenery, world, id, status, orbit, lifetime } = context;
  const routes = service.under(`api/views/${id}`);
  const events = new Events();
  const scene = new SceneView(stage, scenery, service, routes, world, atRest(status), orbit);
  scene.airfield.onChange = (at) =>
    events.emit("airfield", at && { latitude: at.latitude, longitude: at.longitude, heading: at.heading });
  let lastRoster: Roster | undefined;
  const player = new Player(
    id,
    routes,
    scene,
    events,
    {
      onCut: () => presenter.showRole(),
      onLoad: () => showSurroundings(),
      onHandOver: () => presenter.input.resend(),
      onState: () => presenter.input.follow(),
      onWorld: (roster) => {
        const changed = (name: "conditions" | "traffic") =>
          JSON.stringify(roster[name]) !== JSON.stringify(lastRoster?.[name]);
        if (changed("conditions")) showConditions(roster.conditions);
        if (changed("traffic")) showTraffic(roster.traffic);
        lastRoster = roster;
        sharing.receive(roster);
      },
      onRace: (race) => presenter.racing.receive(race),
      onOutcome: (error) => presenter.report(error),
    },
    context.isNew ? 0 : undefined,
  );
  const preferences = new Preferences(context.settings, stage, () => {
    presenter.showSettings();
    events.emit("settings", { ...preferences.current });
  });
  const [vehicles, stamps] = [vehiclesOf(routes, player), stampsOf(service)];
  const showTraffic = (settings: TrafficSettings) => {
    presenter.panels.settings.traffic.show(settings.density);
    events.emit("traffic", settings);
  };
  const traffic = trafficOf(routes, showTraffic);
  const showConditions = (conditions: Conditions) => {
    presenter.panels.settings.conditions.show(conditions);
    scenery.wind.set(conditions.wind);
    events.emit("conditions", conditions);
    return conditions;
  };
  const setConditions: EarthView["setConditions"] = (change) =>
    routes.send<Conditions>("PATCH", "conditions", change).then(showConditions);
  const fireMissile = () => routes.send<Status>("POST", "missile", {});
  const onDoor = () => (player.status.seat ? vehicles.alight() : vehicles.board(player.status.nearby?.id));
  const saves = savesOf(service, routes, player);
  const handles = { saves, stamps, vehicles, traffic, setConditions, fireMissile, onDoor };
  const presenter: Presenter = new Presenter(context, { scene, player, preferences, events, ...handles });
  const { guidance, sharing } = presenter;
  if (context.shared) sharing.receive(context.shared);
  const showSurroundings = () => {
    traffic.settings().then(showTraffic, ignore);
    routes.get<Conditions>("conditions").then(showConditions, ignore);
  };
  showSurroundings();

  const camera = (): CameraState => {
    const position = stage.toEarth(stage.camera.position).toArray();
    return { ...scene.orbitPose, feed: scene.feed, fov: stage.camera.fov, position };
  };
  const loop = new FrameLoop(context, scene, player, presenter, () => events.emit("camera", camera()));
  const { signal } = lifetime;
  const onHide = () => {
    const wake = player.sleep(context.seat.world ? "disconnect" : context.isKept ? "away" : "pause");
    addEventListener("pageshow", wake, { signal, once: true });
  };
  addEventListener("pagehide", onHide, { signal });
  // A recording ends with its view.
  const isRecording = () => player.tape === "recording" || player.tape === "full";
  addEventListener("beforeunload", (event) => isRecording() && event.preventDefault(), { signal });
  signal.addEventListener("abort", () => {
    for (const part of [events, loop, player, presenter, preferences, scene]) part.dispose();
  });

  return {
    id,
    get paused() {
      return player.isPaused;
    },
    vehicles,
    actors: actorsOf(routes),
    airfield: airfieldOf(routes),
    stamps,
    traffic,
    saves,
    markers: presenter.annotations.markers.handle,
    directions: guidance.directions,
    world: sharing.handle,
    race: presenter.racing.handle,
    route: (points, options) => service.send("POST", "api/route", { ...options, points }),
    goTo: ({ land, vehicle, ...goal }) => guidance.follow([goal], { land, vehicle }),
    follow: (waypoints, options) => guidance.follow(waypoints, options),
    disengage: (vehicle) => guidance.disengage(vehicle),
    on: (type, listener) => events.on(type, listener),
    vehicleStatus: () => player.status,
    signals: () => routes.get("signals"),
    lidar: (settings) => routes.send("POST", "lidar", { ...settings }),
    lineOfSight: (from, to, options) => service.send("POST", "api/lineOfSight", { ...options, from, to }),
    setMode: (mode, options) => player.setMode(mode, options),
    setView: (view) => player.change("view", () => ({ view })),
    recover: () => player.recover(),
    fireMissile,
    camera,
    flyTo: (options) => player.flyTo(options),
    jumpTo: (options) => player.jumpTo(options),
    pick: (x, y) => presenter.pick(x, y).surface ?? null,
    setPaused: (paused) => player.setPaused(paused),
    settings: () => ({ ...preferences.current }),
    setQuality: (quality) => preferences.change({ quality }),
    setTime: (time) => sharing.setTime(time),
    setUnits: (units) => preferences.change({ units }),
    setLabels: (labels) => preferences.change({ labels }),
    setMuted: (muted) => preferences.change({ muted }),
    conditions: () => routes.get("conditions"),
    setConditions,
    drawnWaterHeights: (positions) => ({
      time: scene.time,
      heights: scene.scenery.drawnWaterHeights(positions),
    }),
    whenLoaded: () => loop.whenLoaded(),
    render: () => loop.render(),
    dispose: () => lifetime.abort(),
  };
}
