"""Routes by car, on foot and by boat. Only `models` is imported before the first one is asked for."""
