"""What a rule is, and how rules are loaded, selected and silenced."""
