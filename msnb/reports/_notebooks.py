"""Finding notebooks, and giving them parameters of the right type."""

import ast
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msnb._errors import InputError, listing
from msnb._output import write_atomically


def bundled() -> list[Path]:
    """The numbered series: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).parent.parent
    folder = (
        package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"
    )
    return sorted(folder.glob("[0-9][0-9]_*.ipynb"))


def find(names: Sequence[str]) -> list[Path]:
    """Notebooks by path, number or name. With none named, the whole series."""
    found = []
    for name in names:
        stem = Path(name).name.removesuffix(".ipynb")
        known = [
            p for p in bundled() if stem.zfill(2) in (p.stem, p.stem[:2]) or stem == p.stem[3:]
        ]
        if Path(name).is_file():
            found.append(Path(name))
        elif known and Path(name).name == name:
            found += known
        else:
            choices = listing((path.stem for path in bundled()), 20)
            raise InputError(f"There is no notebook '{name}'. Give a path, or one of {choices}.")
    found = list(dict.fromkeys(found))
    if len({path.stem for path in found}) < len(found):
        raise InputError("Two of the notebooks have the same name. Rename one, or run them apart.")
    return found or bundled()


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy the series into a folder. A notebook that is there already is left alone."""
    for source in bundled():
        if not (folder / source.name).exists():
            write_atomically(folder / source.name, source.read_bytes())
    return [folder / source.name for source in bundled()]


def defaults(path: Path) -> dict[str, Any]:
    """What the `parameters` cell assigns. A value that is not a literal counts as None."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
        statements = [line for cell in tagged for line in ast.parse("".join(cell["source"])).body]
    except (ValueError, KeyError, TypeError, SyntaxError) as error:
        raise InputError(f"'{path}' is not a whole notebook ({error}). Save it again.") from None
    values = {}
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            values[ast.unparse(target)] = _literal(statement.value, None)
    return values


def converted(name: str, text: str, default: Any) -> Any:
    """The text as a value of the default's type. papermill alone would make 007 into 7."""
    if isinstance(default, str):
        return text
    try:
        if isinstance(default, bool):
            return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}[
                text.lower()
            ]
        if isinstance(default, int | float):
            return type(default)(text)
        if not isinstance(default, list | tuple):
            return _value(text)
        listed = _value(text) if text.strip()[:1] in ("[", "(") else None
        if isinstance(listed, list | tuple):
            return list(listed)
        parts = [part.strip() for part in text.strip("[]() ").split(",") if part.strip()]
        return [converted(name, part, default[0] if default else None) for part in parts]
    except (ValueError, KeyError):
        kind = {bool: "true or false", int: "a whole number"}.get(type(default), "a number")
        raise InputError(f"The parameter '{name}' takes {kind}, not '{text}'.") from None


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return _literal(text, text)


def _literal(source: Any, otherwise: Any) -> Any:
    try:
        return ast.literal_eval(source)
    except (ValueError, SyntaxError):
        return otherwise
