"""`python -m packs.practice` writes the street life again, and with `--all` the land and its map too.

Its files are kept in the repository, since erosion turns the last bit of a processor's arithmetic into other
mountains, and saves must find the same ground everywhere.
"""

import sys
from pathlib import Path

from . import write_practice_region, write_street_life

write = write_practice_region if sys.argv[1:] == ["--all"] else write_street_life
write(Path(__file__).with_name("region"))
