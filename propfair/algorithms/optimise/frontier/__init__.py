"""The least cost at each ratio, for labels or for centers."""
