"""The best centers among given candidates: cheapest, fairest, or with the fewest changes."""
