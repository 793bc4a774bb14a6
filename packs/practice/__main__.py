"""`python -m packs.practice` writes the region again.

Its files are kept in the repository, since erosion turns the last bit of a processor's arithmetic into other
mountains, and saves must find the same ground everywhere.
"""

from pathlib import Path

from . import write_practice_region

write_practice_region(Path(__file__).with_name("region"))
