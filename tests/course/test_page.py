"""What a Page shows."""

import pytest

from msnb import InputError
from msnb.reports._published import published_rows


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
