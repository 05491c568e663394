"""Places on the Earth, as unit vectors, and the great-circle kilometres between them."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import cosdg, sindg

from propfair.errors import InputError
from propfair.instances.arithmetic import Floats

ANGLE_UNITS = {"haversine": "degrees", "haversine-radians": "radians"}  # by the name of the metric
EARTH_RADIUS = 6371.0088  # the mean, in kilometres
NOISE = 1e-10  # kilometres; rounding puts up to this between the longitudes -9.9 and 350.1

_LATITUDE = re.compile(r"latitude|(?<![a-z])lat(?![a-z])")
_LONGITUDE = re.compile(r"longitude|(?<![a-z])(long?|lng)(?![a-z])")


def latitude_column(columns: Sequence[str]) -> int | None:
    """Which is the latitude, if the columns are just that and its longitude."""
    if len(columns) != 2:
        return None
    names = [re.sub(r"(?<=[a-z])(?=L)| *[(\[].*", " ", str(name)).lower() for name in columns]
    for place in (0, 1):
        latitude, longitude = _LATITUDE.subn("", names[place]), _LONGITUDE.subn("", names[~place])
        if latitude[1] and latitude == longitude:  # as in pickup_lat and pickup_lng
            return place
    return None


def default_metric(columns: Sequence[str]) -> str:
    if latitude_column(columns) is None:
        return "euclidean"
    in_radians = re.search(r"(?<![a-z])rad(ians?)?\b", columns[0].lower())
    return "haversine-radians" if in_radians else "haversine"


def unit_vectors(points: Floats, metric: str, columns: Sequence[str]) -> Floats:
    """Sines of degrees are exact at the poles and at ±180, so that one place is one vector."""
    if points.shape[1] != 2:
        raise InputError(
            f"great-circle distance needs latitude and longitude, not {points.shape[1]} columns"
        )
    degrees = points if ANGLE_UNITS[metric] == "degrees" else np.degrees(points)
    latitude, longitude = degrees.T[::-1] if latitude_column(columns) else degrees.T
    outside = (abs(latitude) > 90.00001) | (abs(longitude) > 360.0001)  # float32 rounds π up
    if outside.any():
        raise InputError(
            f"{points[outside.argmax()].tolist()} is no latitude and longitude in "
            f"{ANGLE_UNITS[metric]}: put the latitude first or name the columns, or choose the "
            "metric euclidean for a flat map"
        )
    latitude, longitude = latitude.clip(-90, 90), longitude - 360 * np.round(longitude / 360)
    ring = cosdg(latitude)
    return np.column_stack([ring * cosdg(longitude), ring * sindg(longitude), sindg(latitude)]) + 0


def angles(vectors: Floats, metric: str, columns: Sequence[str]) -> Floats:
    """The way back from `unit_vectors`, for vectors of any length."""
    x, y, z = vectors.T
    radians = np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
    radians = radians[:, ::-1] if latitude_column(columns) else radians
    return np.degrees(radians) if ANGLE_UNITS[metric] == "degrees" else radians


def kilometres(left: Floats, right: Floats) -> Floats:
    """The arcsine of the chord alone would lose half of its digits between opposite places."""
    return np.arctan2(cdist(left, right), cdist(left, -right)) * (2 * EARTH_RADIUS)
