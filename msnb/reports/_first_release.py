"""Recognising what msnb 0.1 wrote, which kept no manifest."""

import json
from importlib.resources import files
from pathlib import Path

from msnb.reports._folder import Manifest, fingerprint
from msnb.reports._records import Json, attached_files, executed_in

_AUDIT = "12_audit_your_study.ipynb"
_STYLE = b"details.code summary { color: #767676; font-size: 0.8rem; }"  # in each of its pages
_INDEX_TITLE = b"<title>msnb report</title>"


def copied_notebooks(folder: Path) -> Manifest:
    """The notebooks that `msnb lab` copied into any folder."""
    return Manifest(json.loads(files("msnb.reports").joinpath("notebooks-0.1.json").read_bytes()))


def report_files(folder: Path) -> Manifest:
    """What `msnb run` or `msnb report` wrote into a folder."""
    written: dict[str, bytes] = {}
    for name, notebook in executed_in(folder).items():
        if _is_audit(name, notebook):
            continue
        written |= _attached(notebook, f"{name}/") | _page(folder, f"{name}.html")
        if _was_run_by_msnb(notebook):
            written[f"{name}.ipynb"] = (folder / f"{name}.ipynb").read_bytes()
    index = _page(folder, "index.html")
    if _INDEX_TITLE in index.get("index.html", b""):
        written |= index
    return _manifest(written)


def audit_files(folder: Path, dataset: str, study: str) -> Manifest:
    """What `msnb audit` wrote into a folder; about `study`, if it read the same `dataset`."""
    notebook = executed_in(folder).get("audit")
    if notebook is None or not _is_audit("audit", notebook):
        return Manifest()
    stored = folder / "audit.ipynb"
    written = {stored.name: stored.read_bytes(), **_attached(notebook, "")}
    index = _page(folder, "index.html")
    if _INDEX_TITLE not in index.get("index.html", b""):
        written |= index
    earlier = notebook["metadata"]["papermill"]["parameters"]
    # A file that was moved or copied into its place since then has a later ctime.
    changed = Path(dataset).exists() and Path(dataset).stat().st_ctime > stored.stat().st_mtime
    is_same = earlier.get("dataset") == dataset and not earlier.get("sheet") and not changed
    return _manifest(written, study if is_same else "unknown")


def _was_run_by_msnb(notebook: Json) -> bool:
    return notebook["metadata"]["papermill"].get("output_path", "") is None


def _is_audit(name: str, notebook: Json) -> bool:
    source = notebook["metadata"]["papermill"].get("input_path")
    return name == "audit" and source == _AUDIT and _was_run_by_msnb(notebook)


def _attached(notebook: Json, prefix: str) -> dict[str, bytes]:
    return {prefix + name: content for name, content in attached_files(notebook).items()}


def _page(folder: Path, name: str) -> dict[str, bytes]:
    content = (folder / name).read_bytes() if (folder / name).is_file() else b""
    return {name: content} if _STYLE in content and content.rstrip().endswith(b"</html>") else {}


def _manifest(written: dict[str, bytes], study: str = "") -> Manifest:
    return Manifest({name: fingerprint(name, content) for name, content in written.items()}, study)
