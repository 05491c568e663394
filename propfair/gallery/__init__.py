"""Constructions with known values, gadgets and generators."""
