"""Each change to a world, as a validated model that Python, HTTP, the WebSocket and recordings all use."""
