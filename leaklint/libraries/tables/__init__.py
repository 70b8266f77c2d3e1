"""What tables and arrays do, whichever library they come from."""
