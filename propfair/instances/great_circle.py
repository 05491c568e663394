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

_LATITUDE = re.compile(r"latitude|\blat\b|lat$")
_LONGITUDE = re.compile(r"longitude|\b(long?|lng)\b|(long?|lng)$")
_RADIANS = re.compile(r"\brad(ians?)?\b")


def _words(name: str) -> str:
    return " ".join(
        re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)))
    ).lower()


def names_a_longitude(name: str) -> bool:
    return bool(_LONGITUDE.search(_words(name)))


def latitude_column(columns: Sequence[str]) -> int | None:
    """Which is the latitude, if the columns are just that and its longitude."""
    names = [_words(re.sub(r"[(\[].*", "", str(name))) for name in columns]
    names = [re.sub(r"\b([xy]|deg(rees?)?)\b", "", name).strip() for name in names]
    for place in (0, 1) if len(names) == 2 else ():
        latitude, longitude = _LATITUDE.subn("", names[place]), _LONGITUDE.subn("", names[~place])
        if latitude[1] and latitude == longitude:  # as in pickup_lat and pickup_lng
            return place
    return None


def longitude_first(columns: Sequence[str]) -> bool:
    """For columns that are known to be places, where one telling name is enough."""
    if (place := latitude_column(columns)) is not None:
        return place == 1
    signs = [bool(_LATITUDE.search(x)) - bool(_LONGITUDE.search(x)) for x in map(_words, columns)]
    return len(signs) == 2 and signs[0] < signs[1]


def in_radians(columns: Sequence[str]) -> bool:
    return any(_RADIANS.search(_words(name)) for name in columns)


def default_metric(columns: Sequence[str]) -> str:
    if latitude_column(columns) is None:
        return "euclidean"
    return "haversine-radians" if in_radians(columns) else "haversine"


def unit_vectors(points: Floats, metric: str, columns: Sequence[str]) -> Floats:
    """Sines of degrees are exact at the poles and at ±180, so that one place is one vector."""
    if points.shape[1] != 2:
        raise InputError(
            f"great-circle distance needs latitude and longitude, not {points.shape[1]} columns"
        )
    if metric == "haversine" and in_radians(columns):
        raise InputError(
            "haversine takes degrees, but the columns say radians: use haversine-radians"
        )
    degrees = points if ANGLE_UNITS[metric] == "degrees" else np.degrees(points)
    latitude, longitude = degrees.T[::-1] if longitude_first(columns) else degrees.T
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
    radians = radians[:, ::-1] if longitude_first(columns) else radians
    return np.degrees(radians) if ANGLE_UNITS[metric] == "degrees" else radians


def kilometres(left: Floats, right: Floats) -> Floats:
    """The arcsine of the chord alone would lose half of its digits between opposite places."""
    return np.arctan2(cdist(left, right), cdist(left, -right)) * (2 * EARTH_RADIUS)
