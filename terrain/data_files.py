"""What is known of the whole Earth without any source. The build writes its files into `terrain/data`."""

from pathlib import Path

DATA = Path(__file__).parent / "data"
