"""The one surface of a tile, which the page draws and wheels touch."""
