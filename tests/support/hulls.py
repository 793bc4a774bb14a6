import shapely

from earth_view.catalogue import core_catalogue

BOATS = {name: each for name, each in core_catalogue().types.items() if each.kind == "boat"}
CALM = {"waves": []}


def hull(east, north, heading, type_id):
    """Its outline from above."""
    spec = BOATS[type_id].spec
    half, side = spec.length / 2, spec.beam / 2
    right = [(side / 3 if spec.bow_length else side, half), (side, half - spec.bow_length), (side, -half)]
    shape = shapely.Polygon([*right, *((-x, y) for x, y in reversed(right))])
    return shapely.affinity.translate(shapely.affinity.rotate(shape, -heading, (0, 0), True), east, north)


def at_the_helm(place, type_id, east, north, heading, water=CALM):
    view = place.earth.view(**place.sketch.at(east, north), water=water)
    course = place.sketch.heading_at(east, north, heading)
    view.vehicles.board(
        view.vehicles.spawn(type_id, **place.sketch.at(east, north), heading=course), force=True
    )
    return view
