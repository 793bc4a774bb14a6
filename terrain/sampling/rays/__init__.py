"""Rays against the faces of ground tiles. No solver imports this, so it is compiled on first use."""
