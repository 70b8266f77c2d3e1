"""Checks many files: finding them, the cache, workers and the baseline."""
