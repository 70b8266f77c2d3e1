"""The abstract interpreter, and the trace of facts that it records."""
