"""IPython syntax: magics, shell commands and prompts."""
