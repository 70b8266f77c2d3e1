"""From the text of a cell to `ast` statements, as far as it is Python."""
