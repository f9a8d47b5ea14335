"""A report's folder: executed notebooks, and the pages, tables and index made from them."""

import json
import sys
import tempfile
import time
from base64 import b64decode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat

from msnb._errors import InputError, listing
from msnb._output import write_atomically
from msnb.reports import _html, _notebooks
from msnb.reports._execute import execute, failure
from msnb.reports._records import records


def run_notebooks(
    names: Sequence[str] = (),
    parameters: Mapping[str, str] | None = None,
    out: str | Path = "reports",
) -> dict[str, str]:
    """Run notebooks into a report, and return why any failed. Parameters are given as text.

    Each notebook gets the parameters that it has. One that fails leaves its earlier result alone.
    """
    paths, out, given = _notebooks.find(names), Path(out), dict(parameters or {})
    known = {path: _notebooks.defaults(path) for path in paths}
    if unknown := [name for name in given if not any(name in own for own in known.values())]:
        choices = listing(sorted({name for own in known.values() for name in own}), 60)
        raise InputError(
            f"No notebook here has the parameter {listing(unknown)}. Choose from {choices}."
        )
    values = {
        path: {n: _notebooks.converted(n, text, own[n]) for n, text in given.items() if n in own}
        for path, own in known.items()
    }
    _check_room(out, [out / f"{path.stem}.ipynb" for path in paths], paths)
    failures = {}
    try:
        for path in paths:
            start, notebook = time.perf_counter(), execute(path, values[path], sys.stderr.isatty())
            failed = out / f"{path.stem}.failed.ipynb"
            if stop := failure(notebook):
                failures[path.stem] = "failed at {}: {}".format(*stop)
                write_atomically(failed, nbformat.writes(notebook))
            else:
                _store(notebook, out / f"{path.stem}.ipynb", out / path.stem)
                failed.unlink(missing_ok=True)
            outcome = failures.get(path.stem, f"done in {time.perf_counter() - start:.0f} s")
            print(f"{path.stem} {outcome}", file=sys.stderr, flush=True)
    finally:
        write_report(out)
    return failures


def write_report(folder: str | Path) -> Path:
    """Write pages, tables and an index for the notebooks that papermill has left in a folder."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"There is no folder '{folder}'. Give the one that papermill wrote to.")
    found = {path.stem: _executed(path) for path in sorted(folder.glob("*.ipynb"))}
    notebooks = {name: notebook for name, notebook in found.items() if notebook}
    finished, entries = [name for name in notebooks if not failure(notebooks[name])], []
    for name, notebook in notebooks.items():
        entry: dict[str, Any] = {"name": name, "failure": failure(notebook)}
        if name in finished:
            files = [(each, f"{name}/{each}") for each in _write_files(notebook, folder / name)]
            write_atomically(folder / f"{name}.html", _html.page(notebook, files, finished))
            figures = sorted(records(notebook, "figure"), key=lambda record: not record["main"])
            entry |= {
                "title": _html.title_of(notebook),
                "files": files,
                "studies": records(notebook, "data"),
                "findings": [r["output"]["text/plain"] for r in records(notebook, "finding")],
                "figure": figures[0]["output"]["image/png"] if figures else None,
                "published": [row for r in records(notebook, "published") for row in r["rows"]],
            }
        entries.append(entry)
    if not entries:
        raise InputError(f"'{folder}' holds no notebook that papermill has run. Run one into it.")
    write_atomically(folder / "index.html", _html.index(entries))
    return folder / "index.html"


def run_audit(parameters: dict[str, Any], out: str | Path = "audit") -> str:
    """Run the audit's notebook, write its page and files, and return the verdict."""
    out, (path,) = Path(out), _notebooks.find(["12_audit_your_study"])
    _check_room(out, [out / "audit.ipynb"], [Path(parameters["dataset"])])
    notebook = execute(path, parameters, sys.stderr.isatty())
    if stop := failure(notebook):
        raise InputError(stop[1])
    _store(notebook, out / "audit.ipynb", out)
    files = [(name, name) for name in _write_files(notebook, out)]
    write_atomically(out / "index.html", _html.page(notebook, files))
    summary = json.loads((out / "summary.json").read_bytes())
    findings = [
        f"- {f['check']} ({f['status']}): {f['message']}"
        + f"\n    {f['command']}" * bool(f["command"])
        for f in summary["findings"]
    ]
    return "\n".join([records(notebook, "finding")[0]["output"]["text/plain"], *findings])


def _check_room(out: Path, targets: list[Path], inputs: list[Path]) -> None:
    """Before any work: the folder can be written to, and holds nothing of the user's to lose."""
    for each in inputs:
        if each.resolve() in map(Path.resolve, targets) or out.resolve().is_relative_to(
            each.resolve()
        ):
            raise InputError(f"The results would land on or in '{each}'. Choose another --out.")
    for target in targets:
        if target.exists() and not _executed(target):
            raise InputError(f"'{target}' is not from an earlier report. Choose another --out.")
    if (out / "index.html").exists() and not any(map(_executed, out.glob("*.ipynb"))):
        raise InputError(f"'{out}' has an index.html that is not a report's. Choose another --out.")
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"'{out}' cannot be written ({error.strerror}). Choose another --out."
        ) from None


def _executed(path: Path) -> Any:
    try:
        notebook = nbformat.read(path, as_version=4)
    except (OSError, ValueError, AttributeError):
        return None
    return notebook if "papermill" in notebook.metadata else None


def _files(notebook: Any) -> dict[str, bytes]:
    return {Path(r["name"]).name: b64decode(r["content"]) for r in records(notebook, "file")}


def _write_files(notebook: Any, folder: Path) -> list[str]:
    files = _files(notebook)
    for name, content in files.items():
        write_atomically(folder / name, content)
    return list(files)


def _store(notebook: Any, target: Path, files_folder: Path) -> None:
    """Replace an earlier run, and its files that this one does not renew: they would mislead."""
    earlier = _executed(target)
    write_atomically(target, nbformat.writes(notebook))
    for name in set(_files(earlier) if earlier else ()) - set(_files(notebook)):
        (files_folder / name).unlink(missing_ok=True)
