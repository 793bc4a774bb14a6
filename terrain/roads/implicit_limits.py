"""The limits that hold for cars where no sign gives one, after the OpenStreetMap wiki's implicit values."""

from terrain.sources.countries import uses_mph

KPH, MPH = 1 / 3.6, 0.44704
# Where there is no limit, the speed that Germany advises, in km/h.
ADVISED = 130
WALKING_PACE = 7

_COLUMNS = ("urban", "rural", "trunk", "motorway", "living_street")
# In the unit of the country's signs. A dash is a kind of road that has no limit of its own there.
_TABLE = """
AL 40 80 90 110 -     AR 40 110 120 130 -   AT 50 100 100 130 7   AU 50 100 - 110 10    AX 50 70 - - 20
BA 50 80 100 130 7    BE 50 90 120 120 20   BE-BRU 30 70 - - -    BE-VLG 50 70 - - -    BE-WAL 50 90 - - -
BG 50 90 120 140 20   BR 40 100 110 110 30  BY 60 90 - 110 20     CA 50 80 - 100 -      CH 50 80 100 120 20
CL 50 100 120 120 -   CN 50 70 100 120 -    CY 50 80 - 100 -      CZ 50 90 110 130 20   DE 50 100 - - 7
DK 50 80 80 130 15    EE 50 90 - - 20       EG 60 90 - 100 -      ES 50 90 90 120 20    FI 50 80 100 120 20
FO 50 80 - - -        FR 50 80 110 130 20   GB 30 60 70 70 -      GE 60 90 - 110 20     GG 25 35 - - -
GR 50 90 110 130 20   HK 50 50 - 100 -      HR 50 90 110 130 7    HU 50 90 110 130 20   ID 50 80 - 100 30
IE 50 80 100 120 -    IL 50 80 90 110 30    IN 50 70 100 120 -    IS 50 90 - - 10       IT 50 90 110 130 -
JE 30 40 - - -        JP 60 60 - 100 -      KR 50 60 90 100 -     KZ 60 90 110 140 20   LI 50 80 - - 20
LT 50 90 120 130 20   LU 50 90 - 130 20     LV 50 90 110 - 20     MA 60 100 - 120 -     MC 50 50 - - -
MD 50 90 110 - 20     ME 50 80 100 130 10   MK 50 80 110 130 -    MT 50 80 - - -        MX 50 80 - 110 -
MY 60 90 - 110 -      NL 50 80 100 130 15   NO 50 80 - 110 7      NZ 50 100 - 100 -     PH 30 80 - 100 -
PL 50 90 120 140 20   PT 50 90 100 120 20   RO 50 90 100 130 20   RS 50 80 100 130 10   RU 60 90 - 110 20
SE 50 70 90 110 7     SG 50 50 - 90 -       SI 50 90 110 130 10   SK 50 90 90 130 20    TH 80 90 - 120 -
TR 50 90 110 130 20   TW 50 50 - 100 -      UA 50 90 110 130 20   US 25 55 65 65 -      UZ 70 100 - 110 30
VN 50 80 90 120 -     ZA 60 100 - 120 -     CA-AB 50 80 - - -     CA-QC 50 90 - 100 -   GB-WLS 20 60 - - -
"""
_CELLS = _TABLE.split()
_LIMITS = {
    code: {name: int(cell) for name, cell in zip(_COLUMNS, cells, strict=True) if cell != "-"}
    for code, *cells in zip(*[iter(_CELLS)] * (1 + len(_COLUMNS)), strict=True)
}
_OTHER_NAMES = {
    **dict.fromkeys(("nsl_single", "nsl", "national"), "rural"),
    **dict.fromkeys(("nsl_dual", "expressway", "motorroad"), "trunk"),
    **{"nsl_restricted": "urban", "express": "motorway", "pedestrian_zone": "living_street"},
}
# Names that mean one thing wherever they are used, in km/h, and then those of one country.
_ANYWHERE = {"bicycle_road": 30, "cyclestreet": 30, "walk": WALKING_PACE}
_PARTICULAR = {
    **{("CZ", "urban_motorway"): 80, ("CZ", "urban_trunk"): 80, ("SK", "motorway_urban"): 90},
    **{("AR", "urban:primary"): 60, ("AR", "urban:secondary"): 60, ("IE", "national"): 100},
}


def country_of(code: str) -> str:
    """Mappers write UK for GB."""
    return code[:2].replace("UK", "GB")


def unit_of(code: str) -> float:
    """Metres per second in one unit of a country's signs."""
    return MPH if code and uses_mph(country_of(code)) else KPH


def implicit_limit(code: str, name: str) -> float | None:
    """Metres per second on a kind of road, such as `rural`, in a country or a part, such as `BE-VLG`."""
    country = country_of(code)
    if limit := _ANYWHERE.get(name) or _PARTICULAR.get((country, name)):
        return limit * KPH
    limits = _LIMITS.get(country, {}) | _LIMITS.get(country + code[2:], {})
    limit = limits.get(_OTHER_NAMES.get(name, name))
    return limit * unit_of(code) if limit else None
