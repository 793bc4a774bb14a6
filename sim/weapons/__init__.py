"""Target practice, for aircraft whose type has weapons."""
