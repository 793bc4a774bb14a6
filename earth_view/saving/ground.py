"""Fits what was saved to the ground as it is now. On unchanged ground, nothing changes."""

import numpy as np

from earth_view.tiles.feed import keys_around
from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.airfield_plan import RADIUS, AirfieldPlan, plan_airfield
from earth_view.worlds.players import Placement
from earth_view.worlds.world import EarthWorld
from sim.core import WorldCore
from sim.kinds.bodies import Body
from sim.settling import SAME_HEIGHT, is_settled, layer_of, settle
from sim.traffic.following import take_pose
from terrain.geodesy.frame import Frame
from terrain.sampling.sampler import Ground


class _OwnTiles:
    """It has tiles of its own, since a replay repeats which ones a world has."""

    def __init__(self, place_data: PlaceData) -> None:
        self._terrain, self._feed = place_data.new_terrain()

    def ground(self, keys: list[int], frame: Frame) -> Ground:
        if not all(key in self._feed.resident for key in keys):
            self._feed.make_room()
            self._feed.load(keys)
        return Ground(self._feed.resident.arrays, frame.cell_fit, self._terrain.edges)


def settle_world(world: WorldCore, place_data: PlaceData, deck: float | None = None) -> list[Body]:
    """Return the bodies that have moved. `deck` is the height at which the airfield was saved."""
    own, moved = _OwnTiles(place_data), []
    tiles = {body: keys_around(body.position, body.spec.length) for body in world.bodies.values()}
    place_data.build_tiles("ground", set().union(*tiles.values()))
    for body in sorted(tiles, key=tiles.__getitem__):
        ground = own.ground(tiles[body], body.frame)
        if world.decks:
            ground = ground._replace(slabs=world.decks.slabs_in(body.frame))
        if not is_settled(body, ground):
            settle(body, ground, layer_of(body, deck))
            moved.append(body)
    _settle_traffic(world)
    return moved


def settle_view(world: EarthWorld) -> None:
    """With all its regions."""
    place_data, saved = world.place_data, world.airfield.plan
    if saved and (plan := _replanned(saved, place_data)):
        world.use_airfield(plan)
        for name, base in world.airfield.bases.items():
            if base.altitude == saved.height:
                world.airfield.bases[name] = base._replace(altitude=plan.height)
    for region in world.commons.regions:
        if region.weapons.shooter in settle_world(region, place_data, saved.height if saved else None):
            region.weapons.projectiles.targets["serial"] = 0
    for player in world.commons.players.values():
        if player.person is None:
            player.focus = _on_the_surface(player.focus, place_data)


def _replanned(saved: AirfieldPlan, place_data: PlaceData) -> AirfieldPlan | None:
    """None if its piers stand where they did."""
    middle = saved.frame.anchor
    if not place_data.has_data(middle):
        return None
    ground = _OwnTiles(place_data).ground(keys_around(middle, RADIUS), saved.frame)
    plan = plan_airfield(middle, saved.heading, ground, saved.frame)
    old, new = ([foot for _, foot in each.piers] for each in (saved, plan))
    return None if len(old) == len(new) and np.allclose(old, new, rtol=0, atol=SAME_HEIGHT) else plan


def _settle_traffic(world: WorldCore) -> None:
    roads, saved = world.traffic.roads, world.traffic.roads.cars.copy()
    for slot in world.traffic.slots.tolist():
        take_pose(roads, slot)
    is_same = np.abs(roads.cars["y"] - saved["y"]) < SAME_HEIGHT
    roads.cars[is_same] = saved[is_same]


def _on_the_surface(focus: Placement, place_data: PlaceData) -> Placement:
    height = place_data.queries.require(*focus.start.position)
    return focus._replace(altitude=height) if abs(height - focus.altitude) > SAME_HEIGHT else focus
