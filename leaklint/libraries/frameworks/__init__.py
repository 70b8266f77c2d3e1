"""Frameworks that train, validate and pick models by themselves, and trackers of their scores."""
