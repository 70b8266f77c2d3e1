"""Finds data leakage in ML notebooks and Python scripts."""
