"""Where the player and other vehicles have been."""
