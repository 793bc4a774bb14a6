"""What stands by itself: towers, lines, lifts, stops and buoys. Each is drawn and made solid together."""
