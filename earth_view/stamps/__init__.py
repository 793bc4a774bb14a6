"""Models that stand in a place, for every view of it to see."""
