"""Checks one program: traces it, runs the rules, and tries their fixes."""
