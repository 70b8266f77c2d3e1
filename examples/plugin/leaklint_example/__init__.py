"""An example of a leaklint plugin."""
