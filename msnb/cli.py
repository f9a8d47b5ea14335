"""The `msnb` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msnb
from msnb._errors import InputError
from msnb._output import as_csv


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    parsed, extra = parser.parse_known_args(arguments)
    options = vars(parsed)
    command = options.pop("command")
    if command is _lab:
        options["extra"] = extra
    elif extra:
        parser.error(f"unrecognised arguments: {' '.join(extra)}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        return command(**options)
    except (InputError, OSError) as error:
        print(f"msnb: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _run(notebooks: list[str], parameter: list[tuple[str, str]], out: str) -> int:
    failures = msnb.reports.run_notebooks(notebooks, dict(parameter), out)
    print(f"Open {Path(out, 'index.html')}")
    return 1 if failures else 0


def _report(folder: str) -> int:
    print(f"Open {msnb.reports.write_report(folder)}")
    return 0


def _lab(folder: str, extra: list[str]) -> int:
    from jupyterlab.labapp import LabApp

    first = msnb.reports.copy_notebooks(Path(folder))[0]
    print(f"Your notebooks are in {first.parent.resolve()}", flush=True)
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # or a stale kernel of the user's would win
    os.chdir(folder)
    LabApp.launch_instance([f"--LabApp.default_url=/lab/tree/{first.name}", *extra])
    return 0


def _audit(out: str, **options: Any) -> int:
    given = {name: value for name, value in options.items() if value is not None}
    print(msnb.reports.run_audit(given | {"stand_in": False}, out))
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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="msnb", description=msnb.__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, function: Any, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(command=function)
        return command

    audit = add("audit", _audit, "say whether your classes can really be told apart")
    audit.add_argument(
        "dataset", metavar="PATH", help="a table, a folder or archive of spectra, or a named study"
    )
    audit.add_argument("--label", metavar="COLUMN", help="the column of classes")
    audit.add_argument(
        "--subject", metavar="COLUMN", help="the column of subjects, or a pattern on sample names"
    )
    audit.add_argument("--batch", metavar="COLUMN", help="the column of batches")
    audit.add_argument("--metadata", metavar="FILE", help="a sample sheet, or a CLS file")
    audit.add_argument(
        "--drop", metavar="COLUMN", action="append", help="leave out a column; may be repeated"
    )
    audit.add_argument("--classes", metavar="CLASS", nargs="+", help="keep only these classes")
    audit.add_argument(
        "--range",
        dest="axis_range",
        metavar=("LO", "HI"),
        nargs=2,
        type=float,
        help="keep only this part of the axis",
    )
    audit.add_argument(
        "--kind", choices=("mass-spectra", "spectra", "table"), help="what the data are"
    )
    audit.add_argument(
        "--seed", dest="random_state", metavar="N", type=int, help="the random seed (default: 0)"
    )
    audit.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler to work on")
    audit.add_argument("--out", default="audit", metavar="FOLDER", help="(default: %(default)s)")

    predict = add("predict", _predict, "classify new samples with an audit's model, as CSV")
    predict.add_argument("model", metavar="MODEL", help="the model.npz of an audit")
    predict.add_argument(
        "path", metavar="PATH", help="a table, a spectrum, or a folder or archive of spectra"
    )
    for command in (audit, predict):
        command.add_argument(
            "--samples-in", choices=("rows", "columns"), help="which way round a table is"
        )
        command.add_argument(
            "--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, '.' or ','"
        )
        command.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")

    run = add("run", _run, "run notebooks into a browsable report")
    run.add_argument(
        "notebooks", metavar="NOTEBOOK", nargs="*", help="a number, name or path (default: all)"
    )
    run.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        metavar=("NAME", "VALUE"),
        action="append",
        default=[],
        help="set a parameter; a list is 10,20 or JSON",
    )
    run.add_argument("--out", default="reports", metavar="FOLDER", help="(default: %(default)s)")

    report = add("report", _report, "make pages and an index from notebooks that papermill has run")
    report.add_argument("folder", metavar="FOLDER")

    lab = add("lab", _lab, "open your own copy of the notebooks; other options go to JupyterLab")
    lab.add_argument(
        "folder",
        metavar="FOLDER",
        nargs="?",
        default="msnb-notebooks",
        help="(default: %(default)s)",
    )
    return parser
