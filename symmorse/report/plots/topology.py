"""Merge trees, barcodes and the connections on a landscape."""
