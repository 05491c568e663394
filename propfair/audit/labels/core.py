"""The core (Caragiannis, Micha and Shah 2024): no group of n/k agents can all gain by leaving."""

from typing import Any, Unpack

from propfair.audit.label_axiom import Axiom, LabelOptions
from propfair.audit.result import Audit
from propfair.instances.arithmetic import Number, Numbers, gain


class Core(Axiom):
    name, exact, stakes_are_losses = "core", True, True
    asks = (
        "no group large enough for a cluster of its own could leave and make every member "
        "better off"
    )
    satisfied = "No group of {entitled} could form its own cluster and lower every member's {loss}."
    violated = "{group} could form their own cluster, and each member's {loss} would fall {gain}."

    def gain(self, before: Numbers, after: Numbers) -> Number:
        """The least factor by which a member's loss falls."""
        return min(map(gain, before.tolist(), after.tolist()))


AXIOM = Core()


def audit_core(X: Any, labels: Any = None, **options: Unpack[LabelOptions]) -> Audit:
    """The largest factor by which every member of some group of ⌈n/k⌉ or more agents would
    lower its loss, if the group formed a cluster of its own.

    With `alpha`, the search stops as soon as `holds(alpha)` is decided. At the time limit or
    Ctrl-C, the result has the proven interval reached.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents: a row of coordinates for each (a flat list is a line), their distances if
        `metric="precomputed"`, the nodes of a NetworkX graph, or an `Instance`. Integer and
        Fraction distances are audited exactly. With floats, gains within a relative 1e-9 are ties.
    labels : array-like, dict, str or estimator
        The clustering: one label per agent, a Series or dict by id, the name of a column of X, or a
        fitted estimator.
    clusters : iterable of iterables, optional
        The members of each cluster, by position or id, in place of `labels`.
    loss : str or Loss, default "average"
        What an agent minds: its "average" distance to the members of its cluster, itself included,
        its "max" or "median" distance to them, their "sum", a `Quantile`, a `SemiCentroid`, or a
        `Loss` of your own.
    centers, center_indices : array-like or dict, optional
        Under a `SemiCentroid` loss, a center for each cluster, as for `audit_prf`. Label t has
        center t, unless a dict gives the center of each label. A fitted model as `labels` brings
        its own. Without labels, each agent joins its nearest center.
    candidates : array-like or str, default "agents"
        Under that loss, where the center of a group that leaves may stand, as for `audit_prf`.
    weights : array-like, dict or str, optional
        How many agents each row stands for, or the name of the column that says so. Whole numbers
        count identical agents. Any others are mass, of which a group may take any part.
    quota : {"hare", "droop"} or float, default "hare"
        The weight that entitles a group: at least 1/k of all, more than 1/(k+1), or this number.
    k : int, optional
        The number of clusters asked for, which sets the quota ⌈n/k⌉. By default it is the k of an
        estimator or a result given as `labels`, or else the number of centers, or of clusters in
        use.
    alpha : float or Fraction, optional
        Stop once it is decided whether the ratio is at most this. By default the ratio is found.
    metric : str or callable, optional
        A SciPy metric, "haversine", "precomputed", or a symmetric function of two points. The
        default is Euclidean, or great-circle for columns of latitude and longitude.
    noise : {"singletons", "drop", "cluster"}, optional
        What becomes of agents labelled -1, -2 or -3: a cluster each, no part in the audit, or one
        cluster together. Such labels are refused without it.
    solver : {"auto", "bnb", "cpsat", "milp", "brute"}, default "auto"
        The engine: our branch and bound, CP-SAT, a MILP solver through PuLP, or enumeration. "auto"
        takes the quickest that suits the loss.
    time_limit : float or None, default 60
        Seconds. None waits for the end.
    workers : int, optional
        The cores to use. By default all.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers take over a search of `bnb` that lasts.
    cross_check : bool or str, default False
        Have a second engine, or the one named, confirm the final bound without the presolve.
    presolve : bool, default True
        Whether polynomial bounds, local search and peeling come before the engine.

    Returns
    -------
    Audit
        Proven bounds on the ratio, and the coalition that attains the lower. A ratio of 1 means
        that the clustering is in the core.

    Raises
    ------
    InputError
        If the data, the labels or an option is unfit. The message names the cause.
    ProofError
        If two independent checks disagree, which is a bug.

    Examples
    --------
    >>> import propfair as pf
    >>> audit = pf.audit_core([0, 1, 10, 13], [0, 1, 0, 1], loss="max")
    >>> audit.ratio, audit.coalition
    (10.0, [0, 1])
    >>> pf.audit_core([0, 1, 10, 13], [0, 0, 1, 1]).holds()
    True
    """
    return AXIOM.audit(X, labels, **options)
