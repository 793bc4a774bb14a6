"""Sources that are fetched tile by tile, and the cache that keeps them."""
