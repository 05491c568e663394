"""A file for each loss. It names its loss `LOSS`."""
