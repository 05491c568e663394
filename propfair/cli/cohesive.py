"""`propfair cohesive`."""

from typer import Exit

from propfair.cli import options
from propfair.cli.output import INTERRUPTED, check_outputs, print_json, proving, show, working
from propfair.report.table_files import check_table_path, write_table


def cohesive(
    *,
    size: options.Size = None,
    k: options.K = None,
    quota: options.QuotaName = None,
    loss: options.LossName = "average",
    candidates: options.Candidates = None,
    json: options.Json = False,
    out: options.TableOut = None,
    save: options.Save = None,
    cross_check: options.CrossCheck = False,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Find the most cohesive cluster: the group of a given size whose largest loss is least."""
    check_outputs([out, save], [*source.files, candidates])
    check_table_path(out)
    from propfair.audit.cohesion import most_cohesive_cluster
    from propfair.cli.subject import candidates_of, group_size, load, rule_of
    from propfair.instances.quota import Quota
    from propfair.report.setting import Setting

    dataset = load(source)
    least = group_size(dataset, size, k, quota)
    asked = {"loss": loss, "candidates": candidates_of(candidates, dataset)}
    budget.set_aside(0)
    with working("Searching"):
        found = most_cohesive_cluster(
            dataset.instance,
            least,
            **asked,
            cross_check=cross_check,
            **budget.share(1 + (save is not None)),
        )
    about = Setting(
        dataset.instance, Quota.of(dataset.instance, k, rule_of(dataset, quota)) if k else None
    )
    if json:
        print_json({"data": dataset.name, **about.to_dict(), **found.to_dict()})
    else:
        show(f"{about}\n\n{found.describe()}")
    if found.interrupted:
        raise Exit(INTERRUPTED)
    if out is not None:
        weights = {} if dataset.instance.weights is None else {"weight": found.member_weights}
        write_table(out, {"id": found.member_ids, **weights})
    if save is not None:
        with proving():
            found.save(save, budget.share()["time_limit"])
