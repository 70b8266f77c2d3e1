"""The picture of an evaluation: which rows each step saw, from the raw file to the score."""
