"""The question that average loss asks."""
