"""The regions of a shared world. Each group of players has one, so all keep a frame that is true about them.

Regions part and merge as their players move, and every other body is in that of the nearest player. Players
who are away wait in a region that is not stepped.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import compress

import numpy as np
from scipy.spatial import cKDTree

from earth_view.models import GeoPose
from earth_view.tiles.feed import keys_around
from earth_view.worlds.allowance import is_parked
from earth_view.worlds.autopilots.registry import autopilot_for
from earth_view.worlds.commons import Commons
from earth_view.worlds.grouping import MEETING, groups_of, on_the_globe
from earth_view.worlds.players import Placement, Player
from earth_view.worlds.world import EarthWorld
from sim.kinds.bodies import Body
from sim.physics.body import UPKEEP_STEPS, whole_steps
from sim.traffic.surroundings import VANISHING
from terrain.arrays import Bools, Records
from terrain.geodesy.frame import Position

# A body that is farther than this many metres from every player stays in the region that it is in.
_OUT_OF_REACH = 10_000.0


def run(commons: Commons, seconds: float, check: Callable[[], None] = lambda: None) -> None:
    """Step all regions by one clock. See `WorldCore.run`."""
    if not commons.is_shared:
        commons.regions[0].run(seconds, check)
        return
    check()
    steps, spare = whole_steps(commons.regions[0].spare, seconds)
    while steps:
        now = commons.steps
        chunk = min(steps, UPKEEP_STEPS - now % UPKEEP_STEPS)
        for region in commons.regions:
            region.stepper.steps = now if region.is_running else now + chunk
            if region.is_running:
                region.run_steps(chunk)
        if (now + chunk) % UPKEEP_STEPS == 0:
            regroup(commons)
        if steps := steps - chunk:
            check()
    for region in commons.regions:
        region.spare = spare


@contextmanager
def heading_for(player: Player, position: Position) -> Iterator[EarthWorld]:
    """The region in which a player would be at a point. It lasts for the block, even if it stays empty."""
    commons, region = player.world.commons, player.world
    with commons.lock:
        if others := [x for x in commons.players.values() if x is not player and not x.is_away]:
            tree = cKDTree(on_the_globe([x.position for x in others]))
            metres, nearest = tree.query(on_the_globe([position])[0])
            if metres < MEETING:
                region = others[nearest].world
            elif any(x.world is region for x in others):
                region = _new_region(region, position)
        commons.in_use[region] += 1
    try:
        yield region
    finally:
        with commons.lock:
            commons.in_use -= Counter([region])


def regroup(commons: Commons) -> None:
    """Put everything in the region where it belongs now. Needs the lock."""
    if not commons.is_shared:
        return
    present = [player for player in commons.players.values() if not player.is_away]
    if present:
        _keep_following(commons, present)
        _gather(commons, present)
    now = commons.steps
    for region in commons.regions:
        region.stepper.steps = now
        region.is_running = any(not player.is_away for player in region.players.values())
    if present:
        _put_aside_absent(commons)
        _share_out_bodies(commons, present)
    if not commons.in_use:
        _store_left_behind(commons)
    used = [x for x in commons.regions if x.players or x.bodies or x in commons.in_use]
    for region in commons.regions:
        if not region.is_running and region not in commons.in_use:
            region.streamer.give_up()
            region.resident.clear()
    commons.regions = used or commons.regions[:1]


def move_body(body: Body, source: EarthWorld, target: EarthWorld) -> None:
    """With its riders and its trip. It sleeps there until it is woken."""
    trip = (
        pilot.save(body)
        if (pilot := source.autopilots.get(body.kind.name)) and body in source.pilots
        else None
    )
    engagement, voyage = source.engagements.get(body), source.ferries.voyages.pop(body, None)
    source.hand_over(body, target)
    for person in [x for x in source.people.by_id.values() if x.body is body]:
        target.people.by_id[person.id] = source.people.by_id.pop(person.id)
        if player := source.players.get(person.id):
            player.move_to(target)
    if voyage:
        target.ferries.voyages[body] = voyage
    if trip is not None:
        target.traffic.come_after(source.traffic)
        target.pilots[body] = autopilot = autopilot_for(target, body)
        autopilot.load(body, trip)
    if engagement:
        target.engagements[body] = engagement


def move_player(player: Player, target: EarthWorld) -> None:
    if player.world is not target and (person := player.person):
        move_body(person.body, player.world, target)
    player.move_to(target)


def _keep_following(commons: Commons, present: list[Player]) -> None:
    for player in (x for x in present if x.following):
        leader = commons.players.get(player.following or "")
        if leader is None or player.person:
            player.following = None
        # A leader whose page reloads is away for a moment.
        elif not (leader.is_away or player in commons.in_use):
            altitude = leader.person.body.state.y if leader.person else leader.focus.altitude
            pose = GeoPose(**leader.position._asdict(), heading=player.focus.start.heading)
            player.focus = Placement(pose, float(altitude))


def _gather(commons: Commons, present: list[Player]) -> None:
    """Each group gets the region that most of it is in, unless a larger group has that."""
    positions = [player.position for player in present]
    numbers = np.array([commons.regions.index(player.world) for player in present])
    groups = groups_of(on_the_globe(positions), numbers)
    groups.sort(key=lambda x: (-len(x), present[x[0]].world.distance_to(positions[x[0]])))
    taken: set[EarthWorld] = set()
    for group in groups:
        members = [present[number] for number in group]
        counts = Counter(x.world for x in members if x.world not in taken)
        region = max(counts, key=lambda x: (x.is_running, counts[x]), default=None)
        taken.add(region := region or _new_region(members[0].world, positions[group[0]]))
        comers = [x for x in members if x.world is not region and not _is_in_use(x)]
        sources = {player: player.world for player in comers}
        for player in comers:
            move_player(player, region)
        if inside := [x for x in members if x.world is region]:
            region.keep_anchor_near(inside[0], inside[0].position)
        for person in filter(None, (player.person for player in inside)):
            region.wake(person.body)
        for source in dict.fromkeys(x for x in sources.values() if x.is_running):
            positions = [x.position for x in comers if sources[x] is source]
            _bring_traffic(source, region, positions)
            _bring_trains(source, region, positions)


def _bring_traffic(source: EarthWorld, target: EarthWorld, positions: list[Position]) -> None:
    """The ambient cars and pedestrians about some players go with them, so that nobody sees the change."""
    traffic, reach = source.traffic, VANISHING * source.traffic.settings.radius
    cars, people = traffic.slots, traffic.walking
    cars = cars[_go_along(source, traffic.roads.cars[cars], positions, reach)]
    people = people[_go_along(source, traffic.roads.pedestrians.people[people], positions, reach)]
    if len(cars) or len(people):
        keys = {key for position in positions for key in keys_around(position, reach)}
        target.traffic.take_cars(traffic, cars, keys)
        target.traffic.take_pedestrians(traffic, people)
        target.traffic.is_fresh = False


def _go_along(source: EarthWorld, things: Records, positions: list[Position], reach: float) -> Bools:
    """Which things are within some metres of a player who goes, and nearer than to any who stays."""
    points = np.column_stack(source.frame.to_positions(things["x"].copy(), things["z"].copy()))
    stayers = [x.position for x in source.players.values() if not x.is_away]
    metres, nearest = cKDTree(on_the_globe([*positions, *stayers])).query(on_the_globe(points))
    return np.asarray((nearest < len(positions)) & (metres < reach))


def _bring_trains(source: EarthWorld, target: EarthWorld, positions: list[Position]) -> None:
    if trains := source.railway.trains:
        goes = _go_along(source, source.convoys[: len(trains)], positions, np.inf)
        target.railway.take(source.railway, compress(trains, goes))


def _put_aside_absent(commons: Commons) -> None:
    """Those who ride with a player who is present go on with that one."""
    for region in [x for x in commons.regions if x.is_running]:
        absent = [x for x in region.players.values() if x.is_away and x not in commons.in_use]
        ridden = {x.person.body for x in region.players.values() if absent and x.person and x not in absent}
        for player in absent:
            if player.world is region and not (player.person and player.person.body in ridden):
                idle = next((x for x in commons.regions if not (x.is_running or x in commons.in_use)), None)
                move_player(player, idle or _new_region(region, player.position))


def _share_out_bodies(commons: Commons, present: list[Player]) -> None:
    if len(commons.regions) == 1:
        return
    tree = cKDTree(on_the_globe([player.position for player in present]))
    busy = {player.id for player in commons.players.values() if player in commons.in_use}
    for region in [x for x in commons.regions if any(player.world is not x for player in present)]:
        ridden = {x.person.body for x in region.players.values() if x.person}
        loose = [
            x for x in region.bodies.values() if x not in ridden and commons.owners.get(x.id) not in busy
        ]
        metres, nearest = tree.query(on_the_globe([body.position for body in loose]))
        for body, distance, number in zip(loose, metres.tolist(), nearest.tolist(), strict=True):
            if (target := present[number].world) is not region and distance < _OUT_OF_REACH:
                move_body(body, region, target)
                target.wake(body)


def _store_left_behind(commons: Commons) -> None:
    """In one region, or each far trip would leave one for good. Ferries and parked cars come again anyway."""
    deserted = [x for x in commons.regions if x.bodies and not x.players]
    for region in deserted:
        region.ferry_service.stop()
        for body in list(region.bodies.values()):
            if is_parked(body):
                region.remove(body)
                region.parking.absent.discard(body.id)
            elif region is not deserted[0]:
                move_body(body, region, deserted[0])
                deserted[0].wake(body)


def _is_in_use(player: Player) -> bool:
    world, person = player.world, player.person
    riders = world.people.riders(person.body).values() if person else ()
    return any(x in world.commons.in_use for x in (player, *(world.players.get(x.id) for x in riders)))


def _new_region(source: EarthWorld, position: Position) -> EarthWorld:
    """One that parts from another nearby has the same waves."""
    is_near = source.distance_to(position) < source.reach
    region = source.blank(source.frame.anchor if is_near else position, source.conditions)
    if is_near:
        region.waves, region.current, region.wind = source.waves.copy(), source.current, source.wind
    region.stepper.steps, region.spare, region.is_running = source.commons.steps, source.spare, False
    region.traffic.start_over(source.traffic.settings)
    source.add_region(region)
    return region
