"""The reports on attempts to prove a statement."""
