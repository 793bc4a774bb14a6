import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from pytest import approx

from earth_view import InvalidInputError
from earth_view.search import Search

# 47°27'00" and 11°42'36", and 33°51'36" and 70°39'54", worked out by hand.
ACHENSEE, CHILE = (47.45, 11.71), (-33.86, -70.665)
GOOGLE = "https://www.google.com/maps"


@pytest.fixture(scope="module")
def find(tmp_path_factory):
    search = Search([], tmp_path_factory.mktemp("cache"), "", bounds=(0, 0, 1, 1))
    return lambda text: [(result.latitude, result.longitude) for result in search.find(text)]


@pytest.mark.parametrize(
    "text",
    [
        "47.45,11.71",
        "  (47.45, 11.71)\n",
        "+47.45\t+011.71",
        "47.45, 11.71, 930",
        "47.45 11.71 930.5 m",
        "@47.45,11.71,15z",
        "15/47.45/11.71",
        "LatLng(47.45, 11.71)",
        "POINT(11.71 47.45)",
        "SRID=4326;POINT Z (11.71 47.45 930)",
        '{"type": "Point", "coordinates": [11.71, 47.45]}',
        '"47.45, 11.71"',
        "„47°27'00\"N 11°42'36\"E“.",
        "47.45, 11.71.",
        "47,45° N, 11,71° O",
        "N 47° 27.000 O 011° 42.600",
        "47.45/11.71",
        "47,45 11,71",
        "47,45, 11,71",
        "47,45,11,71",
        "47,45; 11,71",
        "47.45° N, 11.71° E",
        "47.45n11.71e",
        "E 11.71 N 47.45",
        "11,71E 47,45N",
        "47°27'00\"N 11°42'36\"E",
        "47°27′00″N, 11°42′36″E",
        "47º 27’ 00” N 11º 42’ 36” E",
        "47°27´00´´N 11°42´36´´E",
        "47°27'N 11°42'36''E",
        "47 27 00 11 42 36",
        "47:27:00N 11:42:36E",
        "N 47° 27.000 E 011° 42.600",
        "N47 27,0 E11 42,6",
        "lon: 11.71, lat: 47.45",
        "４７.４５，１１.７１",
        "geo:47.45,11.71",
        "GEO:47.45,11.71,930;crs=wgs84;u=35",
        "geo:47.45,11.71?z=12",
        "geo:0,0?q=47.45,11.71(A lake)",
        "https://www.openstreetmap.org/#map=13/47.45/11.71&layers=C",
        "openstreetmap.org/way/1#map=13.5/47.45/11.71",
        "https://www.openstreetmap.org/?mlat=47.45&mlon=11.71#map=9/47.1/11.2",
        "https://www.openstreetmap.org/search?query=Achensee#map=13/47.45/11.71",
        "http://osm.org/?lat=47.45&lon=11.71&zoom=12",
        f"{GOOGLE}/@47.45,11.71,14z?entry=ttu",
        f"{GOOGLE}/place/Achensee/@47.4,11.6,13z/data=!3m1!4b1!4m6!3m5!8m2!3d47.45!4d11.71!16zL20",
        f"{GOOGLE}/place/B/@47.4,11.6,13z/data=!2sA!8m2!3d47.1!4d11.1!3m5!8m2!3d47.45!4d11.71",
        f"{GOOGLE}/place/47%C2%B027'00.0%22N+11%C2%B042'36.0%22E/@47.4,11.6,17z",
        f"{GOOGLE}/search/?api=1&query=47.45%2C11.71",
        f"{GOOGLE}/search/47.45,+11.71",
        "https://maps.google.co.uk/?q=loc:47.45,11.71&ll=47,11",
        "maps.google.de/maps?ll=47.45,11.71&z=9",
        "Meet me here: https://maps.google.com/?q=47.45,11.71 at noon",
    ],
)
def test_a_notation_is_read(find, text):
    assert find(text) == [approx(ACHENSEE)]


@pytest.mark.parametrize(
    "text",
    [
        "-33.86,-70.665",
        "−33,86 −70,665",
        "33°51'36\"S 70°39'54\"W",
        "W70 39.9 S33 51.6",
        "-33°51'36\", –70°39'54\"",
        "-33.86 S, -70.665 W",
        f"{GOOGLE}/place/X/data=!3d-33.86!4d-70.665",
    ],
)
def test_south_and_west_are_negative(find, text):
    assert find(text) == [approx(CHILE)]


def test_an_osm_short_link_is_decoded(find):
    """The example on the OSM wiki's page `Shortlink`."""
    assert find("https://osm.org/go/0EEQjE--") == [approx((51.511, 0.055), abs=1e-3)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("95, 11", "latitude: should be less than or equal to 90"),
        ("47 N 181 W", "longitude: should be greater than or equal to -180"),
        ("47°60'N 11°0'E", "latitude: minutes should be less than 60"),
        ("47°1'1\"N 11°1'75\"E", "longitude: seconds should be less than 60"),
        ("47 N 11 S", "both coordinates are a latitude"),
        ("-47 N 11 E", "contradicts"),
        ("47,5,11", "two ways"),
        ("geo:91,0", "latitude"),
        ("geo:somewhere", "geo:LAT,LON"),
        ("geo:1,2;crs=moon-2011", "wgs84"),
        (f"{GOOGLE}/@47,200,3z", "longitude"),
        ("https://www.openstreetmap.org/?mlat=nan&mlon=1", "latitude: should be a finite number"),
        ("https://maps.app.goo.gl/AbCdEf123", "short link"),
        ("goo.gl/maps/AbCd", "short link"),
        ("https://www.openstreetmap.org/node/240109189", "holds no position"),
        ("https://[", "malformed"),
        (" ", "from 1 to"),
        ("a" * 300, "at most 200"),
    ],
)
def test_a_fault_is_named(find, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        find(text)


@pytest.mark.parametrize("text", ["A1", "E 45", "47.45", "47°27'N", "5th Ave 12", "St.Gallen/Winkeln", "?!"])
def test_other_text_is_a_name(find, text):
    assert find(text) == []


@st.composite
def written_points(draw):
    """A text, and the point that was written down in it."""
    count = draw(st.integers(1, 3))
    mark = draw(st.sampled_from(".,"))
    units = draw(st.sampled_from(["°'\"", "°′″", "º’”", ("°", "'", "''"), ("° ", "′ ", "″"), "   "]))
    form = draw(st.sampled_from(["{sign}{n}", "{letter}{n}", "{letter} {n}", "{n}{letter}", "{n} {letter}"]))
    minus = draw(st.sampled_from("-−"))
    texts, point = [], []
    for limit, letters in ((90, "NS"), (180, "EW")):
        steps = 1000 * 60 ** (count - 1)
        size, is_negative = draw(st.integers(0, limit * steps)), draw(st.booleans())
        whole, thousandths = divmod(size, 1000)
        parts = [
            str(whole // 60 ** (count - 1)),
            *(f"{whole // 60**p % 60:02d}" for p in range(count - 1)[::-1]),
        ]
        parts[-1] += f"{mark}{thousandths:03d}"
        number = "".join(part + unit for part, unit in zip(parts, units, strict=False)).strip()
        texts.append(form.format(n=number, sign=minus * is_negative, letter=letters[is_negative]))
        point.append((-size if is_negative else size) / steps)
    if "letter" in form and draw(st.booleans()):
        texts.reverse()
    return draw(st.sampled_from([" ", ", ", ",", "; ", " / "])).join(texts), tuple(point)


@seed(4)
@settings(max_examples=600)
@given(written_points())
def test_any_point_in_any_notation_is_read_back(find, written):
    text, point = written
    assert find(text) == [approx(point, abs=1e-9)]


@seed(4)
@settings(max_examples=400)
@given(
    st.sampled_from(["", "geo:", "https://", "osm.org/go/", f"{GOOGLE}/@", f"{GOOGLE}?q="]),
    st.text("0123456789.,-°'\" NSEW/@²٣") | st.text(),
)
def test_any_text_gives_a_point_on_earth_or_nothing_or_a_message(find, start, rest):
    try:
        assert all(
            abs(latitude) <= 90 and abs(longitude) <= 180 for latitude, longitude in find(start + rest)
        )
    except InvalidInputError as error:
        assert "\n" not in str(error)
