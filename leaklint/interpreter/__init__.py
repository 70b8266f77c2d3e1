"""Runs Python in the abstract and records a trace. It knows the language, and no library."""
