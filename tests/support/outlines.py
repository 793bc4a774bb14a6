import shapely


def outline(east, north, heading, length, width):
    shape = shapely.box(east - width / 2, north - length / 2, east + width / 2, north + length / 2)
    return shapely.affinity.rotate(shape, -heading, use_radians=True)
