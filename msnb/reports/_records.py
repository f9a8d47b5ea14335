"""What a notebook leaves in its outputs for a report to collect."""

from typing import Any

RECORD = "application/vnd.msnb+json"


def records(notebook: Any, kind: str) -> list[dict[str, Any]]:
    """The records of one kind, each with the rest of its output under "output"."""
    bundles = (out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", []))
    return [
        {**bundle[RECORD], "output": bundle}
        for bundle in bundles
        if bundle.get(RECORD, {}).get("kind") == kind
    ]
