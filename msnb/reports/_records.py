"""What a notebook leaves in its outputs for a report to collect."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nbformat import NotebookNode

RECORD = "application/vnd.msnb+json"
MAIN_FIGURE = "main-figure"  # the tag of the cell whose figure the report's index repeats


def records(notebook: NotebookNode, kind: str) -> list[dict[str, Any]]:
    """The records of one kind, each with the rest of its output under "output".

    The kinds are data, finding, figure, file and published. Any picture is a figure, with its
    plain text as "alt".
    """
    found = []
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            bundle = output.get("data", {})
            record = dict(bundle.get(RECORD, {}), output=bundle)
            if "image/png" in bundle:
                main = record.get("main") or MAIN_FIGURE in cell.metadata.get("tags", [])
                record.update(kind="figure", main=main, alt=bundle.get("text/plain", "Figure"))
            if record.get("kind") == kind:
                found.append(record)
    return found
