"""The credits that licences require. No setting of a place removes them."""

import re
from collections.abc import Iterable

OPENSTREETMAP = "© OpenStreetMap contributors"
# The wording is that of article 6 of the licence: (b) for adapted data, and (c).
_COPERNICUS = (
    "Elevation: produced using Copernicus WorldDEM-{0} © DLR e.V. 2010-2014 and © Airbus Defence and Space"
    " GmbH 2014-2018 provided under COPERNICUS by the European Union and ESA; all rights reserved",
    "The organisations in charge of the Copernicus programme by law or by delegation do not incur any"
    " liability for any use of the Copernicus WorldDEM-{0}",
)
COPERNICUS = tuple(line.format(30) for line in _COPERNICUS)
# Its files are named for their spacing, in tenths of a second of arc.
_COPERNICUS_FILE = re.compile(r"Copernicus_DSM_(?:COG_)?(10|30)_", re.IGNORECASE)


def elevation_credits(file_names: Iterable[str]) -> list[str]:
    """Of the data sets that are known by the names of their files."""
    spacings = {found[1] for found in map(_COPERNICUS_FILE.search, file_names) if found}
    return [line.format(3 * int(spacing)) for spacing in sorted(spacings) for line in _COPERNICUS]
