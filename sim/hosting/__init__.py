"""The solvers on a host program's own ground, water, walls and wind."""
