import math

import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from pytest import approx
from scipy import ndimage

from earth_view import Earth, RefusedError
from tests.support.hulls import BOATS, CALM, at_the_helm, hull
from tests.support.raw import raw_lake

NORTH, EAST, SOUTH, WEST = np.arange(4) * math.pi / 2
ISLET = shapely.Polygon([(1000, -1000), (1002, -1001), (1000, -1002), (998, -1001)])


def outline(firth, status):
    east, north = firth.where(status)
    return hull(east, north, status.heading - firth.sketch.heading_at(east, north, 0), status.type)


@pytest.mark.parametrize(
    ("start", "current", "throttle", "land"),
    [
        ((900, -1001.3, EAST), (0, 0), 1, ISLET),
        ((1090, -995, EAST), (0, 0), -1, ISLET),
        ((1020.2, -1018, EAST), (0, -1), 0, ISLET),
        ((2031.25, -418, EAST), (0, -1), 0, shapely.box(1999.6, -400.4, 2000.4, 0)),
    ],
    ids=["bow", "stern", "side", "side against the tip of a thin pier"],
)
def test_an_islet_or_a_pier_stops_a_150_m_hull(firth, start, current, throttle, land):
    view = at_the_helm(firth, "container-ship", *start, {**CALM, "current": current})
    view.control(throttle=throttle)
    track = [view.step(0.5) for _ in range(90)]
    assert 0 < min(outline(firth, ship).distance(land) for ship in track) < 0.5
    assert any(ship.grounded for ship in track)


@pytest.mark.parametrize("name", BOATS)
@pytest.mark.parametrize("heading", [0.0, 0.9])
def test_at_the_shore_it_can_always_back_off(firth, name, heading):
    length = BOATS[name].spec.length
    view = at_the_helm(firth, name, 500, -length / 2 - 4, heading)
    view.control(throttle=1)
    for _ in range(60):
        if (stopped := view.step(1)).grounded:
            break
    assert stopped.grounded and -0.6 < outline(firth, view.step(3)).bounds[3] < 0
    view.control(throttle=-1)
    assert outline(firth, view.step(35)).bounds[3] < -4 and not view.vehicle_status().grounded


@pytest.mark.parametrize(("name", "passes"), [("speedboat", True), ("sailboat", False)])
def test_a_low_bridge_stops_a_mast(firth, name, passes):
    assert 3 < firth.height(-2000, 1500) - firth.water(-2000, 1500).height < 10
    north = firth.track(at_the_helm(firth, name, -2000, 1460, NORTH), 40, throttle=1)[1]
    assert north[-1] > 1550 if passes else north.max() == approx(1500 - 4.6 - 10.7 / 2, abs=1)


def test_another_boat_stops_it(firth):
    view = at_the_helm(firth, "speedboat", 0, -800, EAST)
    view.vehicles.spawn("container-ship", **firth.sketch.at(200, -740))
    assert firth.track(view, 30, throttle=1)[0].max() == approx(200 - 13.2 - 3.3, abs=0.2)
    assert firth.track(view, 8, throttle=-1)[0, -1] < 170


def test_a_host_adds_its_own_rule(firth):
    view = at_the_helm(firth, "speedboat", 0, -800, EAST)
    view.set_can_occupy(lambda boat: firth.where(boat)[0] + boat.length / 2 < 20)
    assert firth.track(view, 8, throttle=1)[0, -1] == approx(20 - 3.3, abs=0.1)
    assert firth.track(view, 4, throttle=-1)[0, -1] < 12
    view.set_can_occupy(None)
    assert firth.track(view, 12, throttle=1)[0, -1] > 40


def test_it_follows_a_rivers_slope_and_its_current_replaces_the_global_one(firth):
    assert firth.water(-2000, 900).current == approx((0, 1), abs=0.03)
    assert np.isnan(firth.water(0, -500).current).all()
    view = at_the_helm(firth, "speedboat", -2000, 900, NORTH, {**CALM, "current": (3, 0)})
    east, north, altitude = firth.track(view, 60)
    assert (east[-1], north[-1] - north[-11]) == approx((-2000, -1), abs=0.05)
    assert altitude == approx(firth.water(east, north).height, abs=0.01)
    assert view.vehicle_status().pitch == approx(0.01, abs=0.002)


def test_rivers_flow_only_if_asked(firth, cache):
    with Earth.open(firth.sketch.folder, cache=cache, workers=1) as earth:
        assert np.isnan(earth.water_at(**firth.sketch.at(-2000, 900)).current).all()


@pytest.mark.parametrize("name", BOATS)
def test_a_launch_passes_over_a_pond_fits_the_hull_and_faces_open_water(firth, name):
    boat = firth.view("boat", 500, 280, NORTH, vehicle=name).vehicle_status()
    assert -BOATS[name].spec.length - 5 < outline(firth, boat).bounds[3] < 0
    assert math.cos(boat.heading) < -0.5 and boat.altitude == approx(40, abs=0.25)


def test_a_launch_keeps_clear_of_other_boats(firth):
    view = firth.earth.view(**firth.sketch.at(500, 20))
    boats = [
        view.vehicles.spawn_near(name, **firth.sketch.at(500, 20)) for name in ("tug", "tug", "car-ferry")
    ]
    shapes = [outline(firth, x) for x in (*map(view.vehicles.status, boats), view.set_mode("boat"))]
    assert shapely.union_all(shapes).area == approx(shapely.area(shapes).sum())


def test_with_bathymetry_it_grounds_where_the_depth_is_its_draft(shared, cache):
    grid = shared("formats/dem/gebco2014_hebrides.tif")
    with Earth.open(dem=grid, bathymetry=grid, cache=cache, workers=1) as earth:
        # Off the west coast of Tiree, heading for it.
        start, depths = {"latitude": 56.49, "longitude": -7.005}, {}
        for name in ("bulk-carrier", "tug"):
            view = earth.view(**start, water=CALM)
            view.vehicles.board(view.vehicles.spawn(name, **start, heading=EAST), force=True)
            view.control(throttle=1)
            while not (boat := view.step(5)).grounded:
                assert boat.time < 900
            bow = pyproj.Geod(ellps="WGS84").fwd(
                boat.longitude, boat.latitude, math.degrees(boat.heading), BOATS[name].spec.length / 2
            )
            depths[name] = earth.water_at(latitude=bow[1], longitude=bow[0]).depth
            with rasterio.open(grid) as raster:
                column, row = ~raster.transform @ bow[:2]
                bed = ndimage.map_coordinates(
                    raster.read(1).astype(float), [[row - 0.5], [column - 0.5]], order=1
                )
            assert -bed[0] == approx(BOATS[name].spec.draft, abs=0.5)
            view.control(throttle=-1)
            assert not view.step(40).grounded
        assert depths == approx({"bulk-carrier": 7.5, "tug": 2.7}, abs=0.3)
        launched = earth.view(latitude=56.49, longitude=-6.975).set_mode("boat", vehicle="car-ferry")
        assert earth.water_at(latitude=launched.latitude, longitude=launched.longitude).depth > 3


@pytest.mark.parametrize(
    ("place", "shore", "lake", "least"),
    [("faroe", (62.055, -7.235), 45676892, 5), ("rutland", (52.6558, -0.6233), 3554661, 7)],
)
@pytest.mark.long
def test_under_random_helm_no_hull_covers_land(shared, cache, place, shore, lake, least):
    local = pyproj.Proj(proj="aeqd", lat_0=shore[0], lon_0=shore[1], datum="WGS84")
    water = shapely.transform(raw_lake(shared(f"places/{place}"), lake), local, interleaved=False)
    shapely.prepare(water)
    longitude, latitude = local(
        *shapely.shortest_line(water.boundary, shapely.Point(0, 0)).coords[0], inverse=True
    )
    sailed = touched = 0
    with Earth.open(shared(f"places/{place}"), cache=cache, offline=True) as earth:
        for seed, name in enumerate(BOATS):
            view = earth.view(latitude=latitude, longitude=longitude, water={"current": (0.3, -0.3)})
            rng = np.random.default_rng(seed)
            try:
                boat = view.set_mode("boat", vehicle=name)
            except RefusedError:
                continue
            if not shapely.contains_xy(water, *local(boat.longitude, boat.latitude)):
                continue
            sailed, has_touched = sailed + 1, False
            for throttle, steering in [(-1, 0), *rng.choice((-1, -0.3, 0.6, 1), (9, 2))]:
                view.control(throttle=throttle, steering=steering)
                for _ in range(20):
                    boat = view.step(1 + BOATS[name].spec.length / 100)
                    assert water.contains(hull(*local(boat.longitude, boat.latitude), boat.heading, name)), (
                        name
                    )
                    has_touched |= boat.grounded
            touched += has_touched
    assert sailed >= least and touched >= least - 1
