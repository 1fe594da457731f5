"""The trial of real coding agents."""
