"""Heights for a road network: smooth, near the ground, and within the limits of road building."""
