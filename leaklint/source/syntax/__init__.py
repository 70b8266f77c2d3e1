"""Small tools for Python syntax that the parsers, the interpreter and the rewrites share."""
