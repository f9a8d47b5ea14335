"""What a Page shows."""

from base64 import b64decode
from io import BytesIO

import nbformat
import pandas as pd
import pytest

from msnb import InputError
from msnb.reports._published import published_rows
from msnb.reports._records import RECORD


def test_a_published_figure_is_shown_only_for_its_own_study():
    assert published_rows("srbct", {"leukemia_errors": 1}) == []
    assert published_rows("leukemia", {"leukemia_errors": None}) == []
    (agreeing,) = published_rows("leukemia", {"leukemia_errors": 1})
    (differing,) = published_rows("leukemia", {"leukemia_errors": 4})
    assert agreeing[2:] == (1, "1", "They agree.")
    assert differing[3] == "4"
    assert "12,600 genes" in differing[4]
    with pytest.raises(InputError, match="no published figure 'typo'"):
        published_rows("leukemia", {"typo": 1})


@pytest.fixture
def run_cells(run_notebook, tmp_path):
    """Run these cells after one that makes `page`, for a simulated study."""

    def run(*sources):
        opening = "import msnb, pandas as pd; from msnb.reports import Page\n"
        opening += "page = Page(msnb.datasets.noise(8, 3), show=False)"
        cells = [nbformat.v4.new_code_cell(source) for source in (opening, *sources)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "own.ipynb")
        return run_notebook(str(tmp_path / "own.ipynb"))

    return run


def test_a_table_shows_itself_and_is_saved_whole_under_its_variables_name(run_cells):
    run = run_cells("counts = pd.DataFrame({'n_rows': range(40)})\ncounts")
    assert "Simulated data. First 16 of 40 rows. n rows 0 1 2" in " ".join(run.text.split())
    (record,) = (output[RECORD] for output in run.records("file"))
    saved = pd.read_csv(BytesIO(b64decode(record["content"])))
    assert (record["name"], len(saved), saved.simulated.all()) == ("counts.csv", 40, True)


def test_no_cell_quotes_an_earlier_value_of_a_cell_that_was_left_undone(run_cells):
    run = run_cells(
        "error = 0.1",
        "page.require(False, 'Too few.')\nerror = 0.2",
        "page.say(f'The error is {error}.')",
        "page.say('The end.')",
    )
    assert run.undone == ["Not done. Too few.", "Not done. It needs a step above."]
    assert "The error is" not in run.text
    assert "The end." in run.text


def test_a_mistyped_name_is_still_an_error(run_cells):
    with pytest.raises(NameError, match="eror"):
        run_cells("page.require(False, 'Too few.')\nerror = 0.2", "eror")


def test_simulated_data_reproduce_nothing(run_cells):
    run = run_cells("page.published(study='leukemia', leukemia_errors=1)")
    assert run.records("published") == []
    assert "reproduce no published figure" in run.text
