"""The kernels of lidars, masks and tables. Each serves many vehicles at once, and fills a given array."""
