"""The question that quantile loss asks."""
