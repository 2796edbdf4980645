"""Statements that go beyond the two papers: residual networks, flows as classifiers, and shape."""
