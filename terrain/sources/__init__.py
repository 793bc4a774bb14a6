"""What gives heights or features: rasters, OSM files, tile sets and Overpass."""
