"""The shape of regions and landscapes: Betti numbers, extrema and merge trees."""
