"""Losses in which a group has a center. Once that is chosen, the question is a `Clique`."""
