"""The commands: parse, call the public API, print."""
