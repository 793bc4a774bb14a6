"""Trains, trams and the booms of level crossings."""
