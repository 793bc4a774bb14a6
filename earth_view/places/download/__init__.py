"""Making a place folder out of a Geofabrik extract and Copernicus elevation."""
