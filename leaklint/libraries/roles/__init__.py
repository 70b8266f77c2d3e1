"""Scores and choices, told by what flows into them, whichever library or hand wrote them."""
