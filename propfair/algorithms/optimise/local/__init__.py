"""Local search for a clustering under a target ratio. An exact audit has the last word."""
