"""The topology of networks that are not piecewise-linear, from enclosures on boxes."""
