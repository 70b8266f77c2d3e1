"""`leaklint measure`: the one place where the user's code runs, as written and as rewritten."""
