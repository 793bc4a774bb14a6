"""Where cars can be parked: in car parks and along streets."""
