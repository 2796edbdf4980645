"""The reports on families of networks."""
