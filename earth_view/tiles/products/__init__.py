"""What can be made of a tile. Each product is a pure function of the sources and the tile's address."""
