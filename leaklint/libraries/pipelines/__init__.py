"""Frameworks that call the user's functions in the order of a graph."""
