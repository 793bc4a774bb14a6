"""People: on foot, in seats, and on their way between the two."""
