"""Executed notebooks, as plain JSON, and what they leave in their outputs for a report."""

import json
from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]  # a notebook, a cell, an output or a record

RECORD = "application/vnd.msnb+json"
SVG = "image/svg+xml"
MAIN_FIGURE = "main-figure"  # the tag of the cell whose figure the report's index repeats
LESSON = "lesson"  # the tag of a cell that is for students, which a command leaves out

_USER_ERRORS = ("InputError", "NotEstimableError", "DownloadError", "BadRowsError")


def read_notebook(path: Path) -> Json:
    """A notebook with each text in one piece. nbformat takes over a second to import."""
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    for _, output in outputs(notebook):
        bundle = output.get("data", {})
        for kind in bundle:
            if not kind.endswith("json"):
                bundle[kind] = "".join(bundle[kind])
        if "text" in output:
            output["text"] = "".join(output["text"])
    return notebook


def notebook_bytes(notebook: Json) -> bytes:
    return json.dumps(notebook, indent=1, sort_keys=True).encode() + b"\n"


def executed_in(folder: Path) -> dict[str, Json]:
    """The notebooks in a folder that have been run in batch, by name."""
    found = {}
    for path in sorted(folder.glob("*.ipynb")):
        try:
            notebook = read_notebook(path)
            if "papermill" in notebook["metadata"]:
                found[path.stem] = notebook
        except (OSError, ValueError, KeyError, TypeError):
            continue
    return found


def tags(cell: Json) -> list[str]:
    return cell["metadata"].get("tags", [])


def outputs(notebook: Json) -> Iterator[tuple[Json, Json]]:
    """Each output, after its cell."""
    for cell in notebook["cells"]:
        for output in cell.get("outputs", []):
            yield cell, output


def records(notebook: Json, kind: str) -> list[Json]:
    """The records of one kind, each with the rest of its output under "output".

    The kinds are data, finding, verdict, figure, file and published. Any picture is a figure.
    """
    found = []
    for cell, output in outputs(notebook):
        bundle = output.get("data", {})
        record = dict(bundle.get(RECORD, {}), output=bundle)
        if "image/png" in bundle or SVG in bundle:
            record.update(kind="figure", main=record.get("main") or MAIN_FIGURE in tags(cell))
        if record.get("kind") == kind:
            found.append(record)
    return found


def attached_files(notebook: Json) -> dict[str, bytes]:
    """The tables, figures and other files that a notebook carries, by name."""
    files = {record["name"]: b64decode(record["content"]) for record in records(notebook, "file")}
    for record in records(notebook, "figure"):
        if "pdf" in record:
            files[f"{record['name']}.svg"] = record["output"][SVG].encode()
            files[f"{record['name']}.pdf"] = b64decode(record["pdf"])
    return {Path(name).name: content for name, content in files.items()}


def failure(notebook: Json) -> tuple[str, str] | None:
    """Where an executed notebook stopped, and why."""
    for cell in notebook["cells"]:
        if cell["cell_type"] != "code" or not cell["source"].strip():
            continue
        state = cell["metadata"].get("papermill", {})
        unfinished = cell["execution_count"] is None or state.get("status") == "running"
        if state.get("exception") or unfinished:
            first_line = cell["source"].strip().splitlines()[0]
            return f"cell {cell['execution_count'] or '?'} ({first_line[:60]})", error_in(cell)
    return None


def error_in(cell: Json) -> str:
    """Why a cell failed, in one line."""
    for output in cell["outputs"]:
        if output["output_type"] == "error":
            kind = "" if output["ename"] in _USER_ERRORS else f"{output['ename']}: "
            return kind + " ".join(output["evalue"].split())[:1200]
    return "The kernel stopped, perhaps for want of memory."
