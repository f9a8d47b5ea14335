"""Finding notebooks, and giving them parameters of the right type."""

import ast
import json
from collections.abc import Sequence
from pathlib import Path

from msnb._errors import InputError, listing
from msnb.reports._records import Json, read_notebook, tags

# The methods of Page that write: which argument is the name, and what is added to it.
_FILE_CALLS = {
    "attach": (0, [""]),
    "text": (1, [".txt"]),
    "table": (1, [".csv"]),
    "figure": (1, [".svg", ".pdf"]),
}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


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


def read(path: Path) -> Json:
    """A notebook that is to be run."""
    try:
        notebook = read_notebook(path)
        parameter_defaults(notebook)
    except (ValueError, KeyError, TypeError, SyntaxError) as error:
        raise InputError(f"'{path}' is not a whole notebook ({error}). Save it again.") from None
    return notebook


def defaults(path: Path) -> Json:
    """The parameters of the notebook at a path, with their defaults."""
    return parameter_defaults(read(path))


def parameter_defaults(notebook: Json) -> Json:
    """What the `parameters` cell assigns. A value that is not a literal counts as None."""
    sources = [cell["source"] for cell in notebook["cells"] if "parameters" in tags(cell)]
    values = {}
    for statement in ast.parse("\n".join(sources)).body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            values[ast.unparse(target)] = _literal(statement.value, None)
    return values


def files_named_in(notebook: Json) -> set[str]:
    """The files that a notebook's source asks its Page to write, before it is run."""
    names = set()
    for cell in notebook["cells"]:
        try:
            tree = ast.parse(cell["source"] if cell["cell_type"] == "code" else "")
        except SyntaxError:  # IPython's own syntax
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                names.update(_files_of_call(node.func.attr, node))
        for last in tree.body[-1:]:
            if isinstance(last, ast.Expr) and isinstance(last.value, ast.Name):
                names.add(f"{last.value.id}.csv")  # if it is a table
    return names


def _files_of_call(method: str, call: ast.Call) -> list[str]:
    if method == "save":
        return [f"{keyword.arg}.csv" for keyword in call.keywords]
    if method not in _FILE_CALLS:
        return []
    position, endings = _FILE_CALLS[method]
    name = _literal(call.args[position], None) if len(call.args) > position else None
    return [name + ending for ending in endings] if isinstance(name, str) else []


def converted(name: str, text: str, default: object) -> object:
    """The text as a value of the default's type. papermill alone would make 007 into 7."""
    if isinstance(default, str):
        return text
    try:
        if isinstance(default, bool):
            return _TRUTH[text.lower()]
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


def _value(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return _literal(text, text)


def _literal(source: str | ast.expr, otherwise: object) -> object:
    try:
        return ast.literal_eval(source)
    except (ValueError, SyntaxError):
        return otherwise
