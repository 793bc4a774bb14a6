"""What the vehicles of a world can sense. Only `settings` is imported before a sensor is used."""
