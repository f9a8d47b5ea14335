"""The `msnb` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import atexit
import gc
import io
import math
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msnb
from msnb._errors import InputError
from msnb._output import STARTED_IN, as_csv

_LAB_FOLDER = "msnb-notebooks"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the `msnb` command.

    Parameters
    ----------
    arguments : sequence of str, optional
        The words after ``msnb``. By default, those that this process was started with.

    Returns
    -------
    int
        The exit status: 1 for bad input or a failed notebook, and 130 for an interrupt.
    """
    if arguments is None:
        arguments = sys.argv[1:]
        _set_up_process()
    parser = _parser()
    parsed, unknown = parser.parse_known_args(arguments)
    options = vars(parsed)
    command = options.pop("command")
    if command is _lab:
        options = {"words": list(arguments[1:])}
    elif unknown:
        parser.error(f"unrecognised arguments: {' '.join(unknown)}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        return command(**options)
    except (InputError, OSError) as error:
        print(f"msnb: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _set_up_process() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a batch system's way to interrupt
    gc.set_threshold(100_000)  # collecting during imports and drawing costs a tenth of the time
    atexit.register(gc.freeze)  # and collecting on the way out, a fifth of a second


def _audit(**options: Any) -> int:
    return _run_on_study(msnb.reports.run_audit, **options)


def _validate(**options: Any) -> int:
    return _run_on_study(msnb.reports.run_validation, **options)


def _run_on_study(run: Callable[..., str], out: str, overwrite: bool, **options: object) -> int:
    given = {name: value for name, value in options.items() if value is not None}
    run(given | {"stand_in": False}, out, overwrite=overwrite, print_verdict=True)
    print(f"Open {Path(out, 'index.html')}")
    return 0


def _predict(model: str, path: str, **options: Any) -> int:
    fitted = msnb.audit.Model.load(model)
    table = fitted.predict(path, **options)
    if fitted.verdict != "supported":
        print(
            f"msnb: take care, the verdict on '{fitted.study}' was {fitted.verdict}.",
            file=sys.stderr,
        )
    sys.stdout.write(as_csv(table))
    return 0


def _run(notebooks: list[str], parameter: list[tuple[str, str]], out: str) -> int:
    failures = msnb.reports.run_notebooks(notebooks, dict(parameter), out)
    print(f"Open {Path(out, 'index.html')}")
    return 1 if failures else 0


def _report(folder: str) -> int:
    print(f"Open {msnb.reports.write_report(folder)}")
    return 0


def _lab(words: list[str]) -> int:
    print("Starting JupyterLab", file=sys.stderr, flush=True)
    from jupyterlab.labapp import LabApp

    folder, options = _folder_and_options(words, LabApp.flags)
    first = msnb.reports.copy_notebooks(folder)[0]
    print(f"Your notebooks are in {first.parent.resolve()}", flush=True)
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # or a stale kernel of the user's would win
    os.environ[STARTED_IN] = str(Path.cwd())
    os.chdir(first.parent)
    LabApp.launch_instance([f"--LabApp.default_url=/lab/tree/{first.name}", *options])
    return 0


def _folder_and_options(words: list[str], flags: dict[str, object]) -> tuple[str, list[str]]:
    """The folder is the first word that is neither one of JupyterLab's options nor its value."""
    awaits_value = False
    for place, word in enumerate(words):
        if not word.startswith("-") and not awaits_value:
            return word, words[:place] + words[place + 1 :]
        awaits_value = word.startswith("-") and "=" not in word and word.lstrip("-") not in flags
    return _LAB_FOLDER, words


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="msnb", description=msnb.__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, function: Callable[..., int], summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(command=function)
        return command

    _describe_audit(add("audit", _audit, "say whether your classes can really be told apart"))
    _describe_predict(add("predict", _predict, "classify new samples with a saved model, as CSV"))
    _describe_validate(add("validate", _validate, "score a saved model on a second cohort"))
    _describe_run(add("run", _run, "run notebooks into a browsable report"))
    report = add("report", _report, "make pages and an index from notebooks that papermill has run")
    report.add_argument("folder", metavar="FOLDER")
    lab = add("lab", _lab, "open your own copy of the notebooks; other options go to JupyterLab")
    lab.add_argument("folder", metavar="FOLDER", nargs="?", help=f"(default: {_LAB_FOLDER})")
    return parser


def _describe_audit(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("dataset", metavar="PATH", help="a table, a folder or archive of spectra, or a named study")
    _add_columns(command)
    add("--positive", metavar="CLASS", help="the class that sensitivity is about")
    add(
        "--range",
        dest="axis_range",
        metavar=("LO", "HI"),
        nargs=2,
        type=_end_of_range,
        help="keep only this part of the axis; 'none' leaves an end open",
    )
    add("--kind", choices=("mass-spectra", "spectra", "table"), help="what the data are")
    _add_layout(command)
    add(
        "--panel",
        metavar="N|auto",
        type=_panel_size,
        help="save a model of N features, or of the fewest that do about as well as all",
    )
    add(
        "--prevalence",
        metavar="P",
        type=_prevalence,
        help="the positive class's share where the test would be used, such as 0.02 or 2%%",
    )
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler to work on")
    _add_results(command, "audit")


def _describe_predict(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("model", metavar="MODEL", help="the model.npz of an audit")
    add("path", metavar="PATH", help="a table, a spectrum, or a folder or archive of spectra")
    _add_layout(command)


def _describe_validate(command: argparse.ArgumentParser) -> None:
    command.add_argument("model", metavar="MODEL", help="the model.npz of an audit")
    command.add_argument("dataset", metavar="PATH", help="the second cohort, with its classes")
    _add_columns(command)
    _add_layout(command)
    _add_results(command, "validation")


def _describe_run(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("notebooks", metavar="NOTEBOOK", nargs="*", help="a number, name or path (default: all)")
    add(
        "-p",
        "--parameter",
        nargs=2,
        metavar=("NAME", "VALUE"),
        action="append",
        default=[],
        help="set a parameter; a list is 10,20 or JSON",
    )
    add("--out", default="reports", metavar="FOLDER", help="(default: %(default)s)")


def _add_columns(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--label", metavar="COLUMN", help="the column of classes")
    add("--subject", metavar="COLUMN", help="the column of subjects, or a pattern on sample names")
    add("--batch", metavar="COLUMN", help="the column of batches")
    add("--metadata", metavar="FILE", help="a sample sheet, or a CLS file")
    for flag, name, meaning in [
        ("--drop", "drop", "leave out a column"),
        ("--covariate", "covariates", "a column that describes the samples, such as age"),
        ("--measurement", "measurements", "a column that is a feature, whatever it looks like"),
    ]:
        add(flag, dest=name, metavar="COLUMN", action="append", help=f"{meaning}; may be repeated")
    add("--classes", metavar="CLASS", nargs="+", action="extend", help="keep only these classes")


def _add_layout(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--samples-in", choices=("rows", "columns"), help="which way round a table is")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, '.' or ','")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")


def _add_results(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument
    add("--seed", dest="random_state", metavar="N", type=_seed, help="the random seed (default: 0)")
    add("--out", default=name, metavar="FOLDER", help="(default: %(default)s)")
    add("--overwrite", action="store_true", help=f"replace the {name} of another study there")


def _end_of_range(text: str) -> float | None:
    try:
        end = math.inf if text.casefold() == "none" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is neither a number nor 'none'") from None
    return end if math.isfinite(end) else None


def _panel_size(text: str) -> int | str:
    if text.casefold() == "auto":
        return "auto"
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is neither a number of features nor 'auto'")
    return int(text)


def _prevalence(text: str) -> float:
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = math.nan
    if not 0 < share < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a share such as 0.02 or 2%")
    return share


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 0 or more")
    return int(text)
