"""The reports on Betti numbers, extrema and barcodes."""
