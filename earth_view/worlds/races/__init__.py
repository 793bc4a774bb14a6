"""Races: laying out a course, and timing those who run it."""
