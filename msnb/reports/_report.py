"""A report's folder: executed notebooks, and the pages, tables and index made from them."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msnb._errors import InputError, listing
from msnb.reports import _first_release, _html, _notebooks
from msnb.reports._folder import OutputFolder
from msnb.reports._inputs import input_paths
from msnb.reports._progress import Progress
from msnb.reports._records import Json, attached_files, executed_in, failure, notebook_bytes


def run_notebooks(
    names: Sequence[str] = (),
    parameters: Mapping[str, str] | None = None,
    out: str | Path = "reports",
) -> dict[str, str]:
    """Run notebooks into a report, as `msnb run` does.

    Parameters
    ----------
    names : sequence of str
        Notebooks by number, name or path. Empty runs the whole series.
    parameters : mapping, optional
        Values as text. Each notebook gets those that it has, in the type of its default.
    out : str or Path
        The report's folder. Earlier results of other notebooks stay in it.

    Returns
    -------
    dict
        Why each notebook that failed did so, by name. Its earlier result is left alone.
    """
    from msnb.reports._execute import execute_all

    paths = _notebooks.find(names)
    values = _values_for_each(paths, dict(parameters or {}))
    inputs = [path for own in values.values() for path in input_paths(own).values()]
    folder = _report_folder(out, [*paths, *inputs])
    folder.check(["index.html", *(name for path in paths for name in _files_from(path))])

    results, failures = {}, {}
    for path, notebook in execute_all(values).items():
        if stop := failure(notebook):
            failures[path.stem] = "failed at {}: {}".format(*stop)
        results[f"{path.stem}.failed" if stop else path.stem] = notebook

    mended = [f"{name}.failed" for name in results]
    earlier = {name: each for name, each in executed_in(folder.path).items() if name not in mended}
    files = {f"{name}.ipynb": notebook_bytes(notebook) for name, notebook in results.items()}
    for name, content in _pages_and_files(dict(sorted((earlier | results).items()))).items():
        # The user may have edited the files of a notebook that was not run this time.
        if name == "index.html" or _belongs_to(name, results) or folder.is_free(name):
            files[name] = content
    folder.write(files, renews=lambda name: _belongs_to(name, [*results, *mended]))
    return failures


def write_report(folder: str | Path) -> Path:
    """Write pages, tables and an index for papermill's notebooks, as `msnb report` does.

    Parameters
    ----------
    folder : str or Path
        Where papermill left them.

    Returns
    -------
    Path
        The index.
    """
    if not Path(folder).is_dir():
        raise InputError(f"There is no folder '{folder}'. Give the one that papermill wrote to.")
    out = _report_folder(folder, [])
    notebooks = executed_in(out.path)
    if not notebooks:
        raise InputError(f"'{folder}' holds no notebook that papermill has run. Run one into it.")
    out.check(["index.html"])
    files = _pages_and_files(notebooks)
    finished = [name for name in notebooks if f"{name}.html" in files]
    out.write(files, renews=lambda name: Path(name).parent.name in finished)
    return out.path / "index.html"


def _report_folder(path: str | Path, inputs: list[Path]) -> OutputFolder:
    return OutputFolder(path, "report", inputs=inputs, recognise=_first_release.report_files)


def _values_for_each(paths: list[Path], given: dict[str, str]) -> dict[Path, Json]:
    defaults = {path: _notebooks.defaults(path) for path in paths}
    known = sorted({name for own in defaults.values() for name in own})
    if unknown := [name for name in given if name not in known]:
        raise InputError(
            f"No notebook here has the parameter {listing(unknown)}. "
            f"Choose from {listing(known, 80)}."
        )
    return {
        path: {n: _notebooks.converted(n, text, own[n]) for n, text in given.items() if n in own}
        for path, own in defaults.items()
    }


def _files_from(path: Path) -> list[str]:
    """The files that running a notebook may write."""
    _check_name(path.stem)
    attached = _notebooks.files_named_in(_notebooks.read(path))
    own = [f"{path.stem}{ending}" for ending in (".ipynb", ".failed.ipynb", ".html")]
    return own + [f"{path.stem}/{name}" for name in attached]


def _belongs_to(file: str, notebooks: Collection[str]) -> bool:
    path = Path(file)
    return (path.parent.name or path.stem) in notebooks


def _check_name(name: str) -> None:
    if name.casefold() == "index":
        raise InputError("A notebook called 'index' would lose its page to the index. Rename it.")


def _pages_and_files(notebooks: dict[str, Json]) -> dict[str, bytes]:
    finished = [name for name, notebook in notebooks.items() if not failure(notebook)]
    files = {}
    with Progress(len(finished)) as progress:
        progress.begin("Writing the pages")
        for name in finished:
            _check_name(name)
            for file, content in attached_files(notebooks[name]).items():
                files[f"{name}/{file}"] = content
            files[f"{name}.html"] = _html.notebook_page(notebooks[name], name, finished).encode()
            progress.advance()
    return files | {"index.html": _html.index(notebooks).encode()}
