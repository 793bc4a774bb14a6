"""The public services. They have a module of their own so that `--help` loads nothing else."""

GEOFABRIK = "https://download.geofabrik.de"
GLO30 = "https://copernicus-dem-30m.s3.amazonaws.com"
