"""Roads: their lanes, their side of traffic and their heights."""
