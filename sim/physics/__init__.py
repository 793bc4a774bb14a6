"""What all solvers share: motion, rotation, boxes and footing."""
