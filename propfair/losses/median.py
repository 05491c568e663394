"""Median loss: the least distance within which a member has half of the members."""

from propfair.losses.quantile import Quantile

LOSS = Quantile(0.5)
