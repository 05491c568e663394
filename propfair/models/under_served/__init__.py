"""The question that PRF asks."""
