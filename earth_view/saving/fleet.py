"""A fleet's whole state."""

from earth_view.saving.bodies import SavedWorld, Spare, fits_its_id, load_trips, load_world, save_world
from earth_view.saving.ground import settle_world
from earth_view.saving.traffic import SavedStreets, load_streets, save_streets
from earth_view.worlds.world import EarthWorld
from sim.conditions import Conditions
from sim.fleet.fleet import is_of_fleet
from sim.specs import Model
from terrain.errors import InvalidInputError


class FleetSnapshot(Model):
    world: SavedWorld
    spare: Spare
    collisions: bool
    conditions: Conditions
    parked_cars: bool = False
    streets: SavedStreets | None = None


def save_fleet(world: EarthWorld) -> FleetSnapshot:
    return FleetSnapshot(
        world=save_world(world),
        spare=world.spare,
        collisions=world.stepper.collisions,
        conditions=world.conditions,
        parked_cars=world.parking.is_on,
        streets=save_streets(world),
    )


def load_fleet(saved: FleetSnapshot, like: EarthWorld) -> EarthWorld:
    world = load_world(saved.world, saved.conditions, saved.spare, like)
    world.stepper.collisions, world.parking.is_on = saved.collisions, saved.parked_cars
    if saved.streets:
        load_streets(saved.streets, world)
    for name, body in world.bodies.items():
        if is_of_fleet(body):
            fits = name == str(int(name[:18])) and int(name) < world.named["vehicle"] and world.is_awake(body)
        else:
            fits = name.startswith(("parked-", "ferry-"))
        if not (fits and body.kind.is_vehicle and fits_its_id(body, world)):
            raise InvalidInputError(f"world.order: the body {name!r} is none of a fleet's")
    settle_world(world, world.place_data)
    load_trips(saved.world, world)
    return world
