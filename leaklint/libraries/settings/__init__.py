"""Settings: options, configuration files, and classes that are picked by name."""
