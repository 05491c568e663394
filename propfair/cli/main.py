"""The `propfair` command. Each NAME in `COMMANDS` is the function NAME in `cli/NAME.py`.

Exit status: 0 done; 1 not proven, or refuted; 2 bad input; 3 a solver fault;
4 a certificate confirmed only in part; 130 interrupted; 141 a closed pipe.
"""

import gc
import io
import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module

import typer

from propfair import clock
from propfair.cli.options import with_option_groups
from propfair.cli.output import BAD_INPUT, CLOSED_PIPE, FAULT, INTERRUPTED, NOT_PROVEN, notice
from propfair.errors import InputError, ProofError, Undecided

COMMANDS = """audit bounds cheapest_centers cheapest_clustering cluster cohesive compare export
fairest_centers fairest_clustering frontier gallery least_quota repair repair_centers search
verify wronged"""


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Exact audits of proportionally fair clustering.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # starts faster, and an echoed argument stays text
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_global_options)
    for name in COMMANDS.split():
        command = getattr(import_module(f"propfair.cli.{name}"), name)
        summary = (command.__doc__ or "").split(". ")[0].splitlines()[0].rstrip(".")
        app.command(name.replace("_", "-"), short_help=f"{summary}.")(with_option_groups(command))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"propfair {version('propfair')}")
        raise typer.Exit


def _global_options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Without arguments, it is the whole process."""
    if arguments is not None:
        return _run(arguments)
    # Collecting the objects of imported libraries, while they load and at exit, costs more time
    # than a small audit.
    gc.set_threshold(100_000)
    nowhere = open(os.devnull, "w")  # noqa: SIM115 (for streams that were closed from the start)
    sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    status = _run(sys.argv[1:])
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:  # reported already; Python would try again at exit, and return 120
            os.dup2(nowhere.fileno(), stream.fileno())
    gc.freeze()
    return status


@cache  # once is enough
def _announce_compilation() -> None:
    notice("Compiling the solver for this machine. Later runs start at once.")


def _run(arguments: Sequence[str]) -> int:
    clock.on_pause = _announce_compilation
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # ids outside the terminal's encoding
    try:
        try:
            build_app()(arguments, prog_name="propfair")
        finally:
            sys.stdout.flush()
    except SystemExit as end:  # Typer turns a closed pipe into 1, which would read as a verdict
        return CLOSED_PIPE if isinstance(end.__context__, BrokenPipeError) else int(end.code or 0)
    except BrokenPipeError:
        return CLOSED_PIPE
    except KeyboardInterrupt:
        return INTERRUPTED
    except InputError as error:
        return _failed(error, BAD_INPUT)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _failed(f"{place}{error.strerror or error}", BAD_INPUT)
    except MemoryError:
        return _failed("out of memory: use a sample of the rows", BAD_INPUT)
    except Undecided as error:
        return _failed(error, NOT_PROVEN)
    except ProofError as error:
        return _failed(f"{error}. This is a bug: please report it with the input.", FAULT)
    return 0


def _failed(cause: object, status: int) -> int:
    notice(f"error: {' '.join(str(cause).splitlines())}")
    return status


if __name__ == "__main__":
    sys.exit(main())
