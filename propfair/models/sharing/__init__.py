"""The question that PRF-II and PRF-III ask."""
