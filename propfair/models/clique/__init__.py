"""The question that max loss asks."""
