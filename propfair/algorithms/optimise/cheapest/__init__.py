"""The cheapest clustering that meets a target ratio."""
