"""What a Page changes in IPython: tables show through it, and a cell may be left undone."""

import symtable
from collections.abc import Callable
from types import TracebackType

import pandas as pd
from IPython.core.interactiveshell import ExecutionResult, InteractiveShell

from msnb._errors import NotEstimableError

NEEDS_A_STEP = "It needs a step above."


def show_tables(shell: InteractiveShell, show: Callable[[pd.DataFrame, str], None]) -> None:
    """Send each table that is displayed to `show`, with its variable's name if it has one."""

    def show_named(table: pd.DataFrame | pd.Series) -> None:
        names = [name for name, value in shell.user_ns.items() if value is table]
        own = [name for name in names if not name.startswith("_")]
        show(pd.DataFrame(table), own[-1] if own else "")

    assert shell.display_formatter is not None
    for kind in (pd.DataFrame, pd.Series):
        shell.display_formatter.ipython_display_formatter.for_type(kind, show_named)


class UndoneCells:
    """Lets a run go on past a cell that the study cannot support, and the cells that need it.

    Such a cell's variables are deleted, so that no later cell can quote those of an earlier run.
    """

    def __init__(self, shell: InteractiveShell, explain: Callable[[str], None]) -> None:
        self.shell = shell
        self.explain = explain
        self.missing: set[str] = set()
        for earlier in list(shell.events.callbacks["post_run_cell"]):
            if isinstance(earlier, UndoneCells):
                self.missing = earlier.missing
                shell.events.unregister("post_run_cell", earlier)
        shell.events.register("post_run_cell", self)

        def show_error(
            _: InteractiveShell,
            kind: type[Exception],
            error: Exception,
            traceback: TracebackType,
            tb_offset: int | None = None,
        ) -> None:
            if not self.excuses(error):
                shell.showtraceback((kind, error, traceback), running_compiled_code=True)

        shell.set_custom_exc((NotEstimableError, NameError), show_error)

    def excuses(self, error: BaseException | None) -> bool:
        if isinstance(error, NameError):
            return error.name in self.missing
        return isinstance(error, NotEstimableError)

    def __call__(self, result: ExecutionResult | None) -> None:
        if result is None or not self.excuses(error := result.error_in_exec):
            return
        result.error_in_exec = None
        self.explain(NEEDS_A_STEP if isinstance(error, NameError) else str(error))
        assert result.info is not None
        source = self.shell.transform_cell(result.info.raw_cell)
        for symbol in symtable.symtable(source, "cell", "exec").get_symbols():
            if symbol.is_assigned():
                self.missing.add(symbol.get_name())
                self.shell.user_ns.pop(symbol.get_name(), None)
