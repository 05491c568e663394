"""Weights as users give them, attached to the rows that they belong to."""

from typing import Any

from propfair.instances.instance import Instance


def weighted(instance: Instance, weights: Any) -> Instance:
    return instance if weights is None else instance.with_weights(weights)
