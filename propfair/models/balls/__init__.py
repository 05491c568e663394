"""Bounds for whole boxes of sites at once, so that few sites of a large table need a look."""
