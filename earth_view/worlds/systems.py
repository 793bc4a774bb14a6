"""The systems that a world on the Earth can have, and the lists of them that views and fleets run."""

import math
from functools import partial

import numpy as np

from earth_view.tiles.feed import keys_around
from earth_view.worlds.autopilots.autopilot import PERIOD, QUICK_PERIOD
from earth_view.worlds.autopilots.registry import steer_all
from earth_view.worlds.fleets import CHECK_STEPS, keep_together, points_of
from earth_view.worlds.players import Player
from earth_view.worlds.races.race import JUDGING_STEPS
from earth_view.worlds.signals import judge_red_lights
from earth_view.worlds.tracks.log import FINEST_PERIOD, TrackLog
from earth_view.worlds.world import ELBOW_ROOM, EarthWorld
from sim.core import System
from sim.people.goals import pursue
from sim.physics.body import UPKEEP_STEPS
from sim.traffic.ambient import TrafficSettings, out_of_sight, pedestrian_density
from sim.traffic.surroundings import VANISHING
from terrain.arrays import Records
from terrain.errors import InvalidInputError
from terrain.geodesy.frame import Position
from terrain.sampling.boxes import SLAB, Box
from terrain.sampling.sampler import Ground

# A traffic tile is kept until it is this many metres farther than where it is needed.
_TRAFFIC_SLACK = 200.0
# A player who is faster than this, in m/s, would be gone before new traffic had come.
_OUTRUNS_TRAFFIC = 60.0
# In m/s.
_AT_REST = 0.01
# Cars and pedestrians are added on every so many steps, since that reads all lanes and sidewalks.
_TOP_UP_STEPS = 4 * UPKEEP_STEPS
# Each further player of a region makes room for so many more resident tiles.
_TILES_OF_A_GUEST = 12


def greet(world: EarthWorld, player: Player, *, is_new_here: bool = True) -> None:
    """After a player has changed bodies or places."""
    # Cars that appear close by would do so before the eyes of any others.
    if is_new_here and len(world.players) == 1:
        world.traffic.greet()
    person = player.person
    if _shooting_player(world) in (None, player):
        world.weapons.begin(person.body if person and person.steers else None)
    _keep_targets(world)
    if person:
        world.parking.wake_around(person.body.state.x, person.body.state.z)
        _prefetch(world)


def start_traffic(world: EarthWorld, settings: TrafficSettings) -> None:
    if (settings.density or pedestrian_density(settings)) and not world.stepper.collisions:
        raise InvalidInputError("traffic: it needs collisions")
    world.traffic.start_over(settings)
    world.ferry_service.stop()
    world.railway.stop()
    if world.is_running:
        keep_traffic(world)


def keep_traffic(world: EarthWorld, *, is_upkeep: bool = False) -> None:
    """Trains are driven only at an upkeep, since each of their moves lasts until the next."""
    traffic, frame = world.traffic, world.frame
    if not traffic.is_on:
        traffic.use(world.streamer.wait_for_traffic(()), frame)
        return
    if not world.has_solver("traffic"):
        return
    centres, reach = _centres(world), VANISHING * traffic.settings.radius
    slow = [position for position, speed in centres if speed <= _OUTRUNS_TRAFFIC]
    keys = traffic.tiles.keys() & {x for at, _ in centres for x in keys_around(at, reach + _TRAFFIC_SLACK)}
    keys.update(key for position in slow for key in keys_around(position, reach))
    # Of many who are spread wide, someone leaves a tile all the time, and each change joins them all anew.
    if len(world.players) != 1 and len(traffic.tiles) < 2 * len(keys):
        keys.update(traffic.tiles)
    if slow and traffic.settings.ferries and len(traffic.roads.cars):
        world.ferry_service.keep_up(slow[0])
    world.streamer.supply_traffic(traffic, keys, frame)
    points = np.reshape([frame.to_local(**position._asdict()) for position, _ in centres], (-1, 2))
    world.prepare_autopilots()
    boxes = world.context().boxes
    world.streamer.use_solids(world.streamer.solids, world)
    traffic.avoid_stamps(world.colliders)
    traffic.avoid_vehicles(_abandoned(world, boxes.records))
    traffic.drop_distant(points)
    if traffic.is_fresh or world.steps % _TOP_UP_STEPS == 0:
        traffic.populate(points, world.catalogue.mix, boxes)
    is_due = traffic.is_deserted or world.steps % _TOP_UP_STEPS == 0
    if is_due and len(traffic.roads.pedestrians.people) and world.has_solver("pedestrians"):
        traffic.add_pedestrians(points, boxes, world.steps)
    if is_upkeep and traffic.settings.trains and len(traffic.roads.cars) and world.has_solver("railway"):
        world.railway.keep_up(points, boxes)


def _abandoned(world: EarthWorld, boxes: Records) -> Records:
    """The boxes of the vehicles that stand out of a bay, with nobody in them and no autopilot."""
    ridden, rows = {person.body for person in world.people.by_id.values()}, list[int]()
    for pool in (
        x for x in world.pools.values() if x.kind.medium != "water" and not ridden.issuperset(x.bodies)
    ):
        states = pool.states
        for row in np.flatnonzero((np.hypot(states["vx"], states["vz"]) < _AT_REST) & ~states["parked"]):
            if (body := pool.bodies[row]) not in ridden and body not in world.pilots:
                rows += range(body.state.box, body.state.box + body.state.box_count)
    found = np.zeros(len(rows), SLAB)
    for name in Box._fields if rows else ():
        found[name] = boxes[name][rows]
    return found


def _centres(world: EarthWorld) -> list[tuple[Position, float]]:
    """What traffic keeps near, with its speed: the players, or else a fleet's vehicles that do not fly."""
    if players := world.players.values():
        speeds = {x: math.hypot(x.person.body.state.vx, x.person.body.state.vz) for x in players if x.person}
        return [(player.position, speeds.get(player, 0.0)) for player in players]
    # One stands for all in its square, which is so small that no car appears close to any of them.
    points = points_of(world, flying=False)
    firsts = np.unique(points // (out_of_sight(world.traffic.settings) / 2), axis=0, return_index=True)[1]
    return [(world.frame.to_position(x, z), 0.0) for x, z in points[np.sort(firsts)].tolist()]


def _wake_parked_cars(world: EarthWorld) -> None:
    world.parking.update({person.goal.vehicle for person in world.people.by_id.values() if person.goal})


def _pursue_goals(world: EarthWorld) -> None:
    for person in [person for person in world.people.by_id.values() if person.goal]:
        body = person.body
        if world.is_awake(body) and world.streamer.fetch(keys_around(body.position, ELBOW_ROOM)):
            world.parking.wake_around(body.state.x, body.state.z)
            pursue(world.people, person)


def _follow_players(world: EarthWorld) -> None:
    if player := next((x for x in world.players.values() if x.person and not x.is_away), None):
        world.keep_anchor_near(player, player.position)
    world.sleep_distant()
    world.streamer.feed.make_room(_TILES_OF_A_GUEST * (len(world.players) - 1))


def _prefetch(world: EarthWorld) -> None:
    """Along the way of each player and each ferry."""
    bodies = [*(x.person.body for x in world.players.values() if x.person), *world.ferries.voyages]
    world.streamer.prefetch(list(filter(world.is_awake, bodies)))


def _shooting_player(world: EarthWorld) -> Player | None:
    return next(
        (x for x in world.players.values() if x.person and x.person.body is world.weapons.shooter), None
    )


def _keep_targets(world: EarthWorld) -> None:
    def ground_at(x: float, z: float, radius: float) -> Ground | None:
        is_resident = world.streamer.fetch(keys_around(world.frame.to_position(x, z), 1.1 * radius))
        return world.ground if is_resident else None

    if world.weapons.shooter and not _shooting_player(world):
        world.weapons.begin(None)
    if world.commons.is_shared and not world.weapons.shooter:
        # A region has one target practice, which goes to the next who flies an armed aircraft there.
        craft = (x.person.body for x in world.players.values() if x.person and x.person.steers)
        if armed := next((x for x in craft if getattr(x.design, "weapons", None)), None):
            world.weapons.begin(armed)
    world.weapons.keep_targets(ground_at)


def _autopilots(period: int) -> System:
    """It is on while that is the shortest period among the autopilots that are at work."""

    def is_on(world: EarthWorld) -> object:
        engaged = world.pilots.values()
        return engaged and period == min(x.period for x in world.autopilots.values() if x in engaged)

    return System(steer_all, is_on, period)


def _tracks(period: int) -> System:
    def logs(world: EarthWorld) -> list[TrackLog]:
        return [log for log in world.commons.track_logs.values() if log.period == period]

    def note(world: EarthWorld) -> None:
        for log in logs(world):
            log.note(world)

    return System(note, logs, period)


_TRACKS = _tracks(UPKEEP_STEPS), _tracks(FINEST_PERIOD)
_AUTOPILOTS = _autopilots(PERIOD), _autopilots(QUICK_PERIOD)
_PARKING = System(_wake_parked_cars, lambda world: world.parking.is_on)
_FERRIES = System(lambda world: world.ferries.steer(), lambda world: world.ferries.voyages)
_TRAFFIC = System(partial(keep_traffic, is_upkeep=True), lambda world: world.traffic.is_on)
_RACE = System(
    lambda world: world.commons.race.judge(world),
    lambda world: (race := world.commons.race) and race.is_on(world),
    JUDGING_STEPS,
)

VIEW_SYSTEMS = (
    _RACE,
    _PARKING,
    System(judge_red_lights),
    System(_pursue_goals),
    System(_follow_players),
    _FERRIES,
    System(_prefetch),
    System(_keep_targets),
    _TRAFFIC,
    *_AUTOPILOTS,
    *_TRACKS,
    System(EarthWorld.note_tracks),
)
FLEET_SYSTEMS = (
    System(keep_together, period=CHECK_STEPS, is_early=True),
    _PARKING,
    _FERRIES,
    _TRAFFIC,
    *_AUTOPILOTS,
    *_TRACKS,
)
