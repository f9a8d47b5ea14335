"""A command replaces only what it wrote, never an input, and all at once or not at all."""

import itertools
import json
import os
from base64 import b64encode
from pathlib import Path

import pytest

from msnb import InputError
from msnb.reports import _first_release, _folder
from msnb.reports._folder import OutputFolder
from msnb.reports._inputs import input_paths, study_identity
from msnb.reports._records import RECORD

FIRST = {"model.npz": b"first", "tables/old.csv": b"first", "index.html": b"first"}
SECOND = {"model.npz": b"second", "figures/new.svg": b"second", "index.html": b"second"}
WRITES = ("write_bytes", "write_text", "replace", "mkdir", "unlink")


def write(path, files, command="audit", **options):
    OutputFolder(path, command, **options).write(files, renews=lambda _: True)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def visible(folder):
    return {name: content for name, content in contents(folder).items() if name[0] != "."}


def interrupt(patch, at, after):
    """Raise KeyboardInterrupt just before, or just after, the write of this number."""
    counter = itertools.count()

    def interrupting(original):
        def method(*arguments, **options):
            is_due = next(counter) == at
            if not is_due or after:
                result = original(*arguments, **options)
            if is_due:
                raise KeyboardInterrupt
            return result

        return method

    for name in WRITES:
        patch.setattr(Path, name, interrupting(getattr(Path, name)))


def interrupted_writes(tmp_path, monkeypatch, after, killed=False):
    """A folder in which SECOND was to replace FIRST, for each write that can be interrupted."""
    for at in itertools.count():
        folder = tmp_path / str(at)
        write(folder, FIRST, study="one")
        with monkeypatch.context() as patch:
            interrupt(patch, at, after)
            if killed:
                patch.setattr(_folder, "_close", lambda _: None)
            try:
                write(folder, SECOND, study="two", overwrite=True)
            except KeyboardInterrupt:
                pass
            else:
                assert at > 12
                return
        yield folder


@pytest.mark.parametrize("after", [False, True])
def test_an_interrupt_at_any_write_leaves_the_old_or_the_new(tmp_path, monkeypatch, after):
    monkeypatch.setattr(_folder, "_ABANDONED_AFTER", 0)
    for folder in interrupted_writes(tmp_path, monkeypatch, after):
        assert visible(folder) in (FIRST, SECOND)
        study = "one" if visible(folder) == FIRST else "two"
        assert set(contents(folder)) - set(visible(folder)) == {".msnb-audit.json"}
        write(folder, {"index.html": b"again"}, study=study)
        assert visible(folder) == {"index.html": b"again"}


def test_a_killed_command_mixes_nothing_and_the_next_one_undoes_it(tmp_path, monkeypatch):
    monkeypatch.setattr(_folder, "_ABANDONED_AFTER", 0)
    sizes = set()
    for folder in interrupted_writes(tmp_path, monkeypatch, after=True, killed=True):
        left = visible(folder)
        sizes.add(len(left))
        assert len(set(left.values())) <= 1
        assert "index.html" not in left or left in (FIRST, SECOND)
        OutputFolder(folder, "report")
        assert visible(folder) in (FIRST, SECOND)
    assert sizes == {0, 1, 2, 3}


def test_an_interrupted_first_write_leaves_no_folder(tmp_path, monkeypatch):
    interrupt(monkeypatch, at=9, after=True)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "a" / "b", FIRST)
    assert list(tmp_path.iterdir()) == []


def test_another_study_is_replaced_only_on_request(tmp_path):
    write(tmp_path, FIRST, study="one")
    with pytest.raises(InputError, match=r"another study.*--overwrite"):
        OutputFolder(tmp_path, "audit", study="two").check([])
    write(tmp_path, SECOND, study="two", overwrite=True)
    assert visible(tmp_path) == SECOND


def test_a_folder_that_was_emptied_is_free_again(tmp_path):
    write(tmp_path, {"index.html": b"first"}, study="one")
    (tmp_path / "index.html").unlink()
    write(tmp_path, SECOND, study="two")
    assert visible(tmp_path) == SECOND


@pytest.mark.parametrize("whose", ["the user's", "edited", "another command's", "a link", "input"])
def test_no_other_file_is_replaced_even_with_overwrite(tmp_path, whose):
    page, out = tmp_path / "out/index.html", tmp_path / "out"
    write(out, {"index.html": b"page"}, "report" if whose == "another command's" else "audit")
    if whose == "the user's":
        (out / ".msnb-audit.json").unlink()
    elif whose == "edited":
        page.write_bytes(b"page, with notes")
    elif whose == "a link":
        page.symlink_to(page.rename(tmp_path / "elsewhere"))
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"index\.html"):
        write(out, SECOND, overwrite=True, inputs=[page] if whose == "input" else [])
    assert contents(tmp_path) == before


def test_a_file_that_appears_during_the_work_is_not_replaced(tmp_path):
    folder = OutputFolder(tmp_path, "audit")
    folder.check(FIRST)
    (tmp_path / "model.npz").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"model\.npz"):
        folder.write(FIRST, renews=lambda _: True)
    assert contents(tmp_path) == {"model.npz": b"mine"}


def test_stale_files_go_unless_they_were_edited_or_are_inputs(tmp_path):
    write(tmp_path, dict.fromkeys(["stale", "edited", "input"], b"first"))
    (tmp_path / "edited").write_bytes(b"mine")
    write(tmp_path, {"new": b"second"}, inputs=[tmp_path / "input"])
    assert visible(tmp_path) == {"edited": b"mine", "input": b"first", "new": b"second"}


def test_results_never_land_in_a_folder_of_spectra(tmp_path):
    with pytest.raises(InputError, match="would land in"):
        OutputFolder(tmp_path / "audit", "audit", inputs=[tmp_path]).check([])


@pytest.fixture
def first_audit(tmp_path, monkeypatch):
    """The files of an audit by msnb 0.1, cut down to what identifies them."""
    monkeypatch.chdir(tmp_path)
    Path("study.csv").write_text("values")
    record = {"kind": "file", "name": "model.npz", "content": b64encode(b"first").decode()}
    cell = {"source": "", "metadata": {}, "outputs": [{"data": {RECORD: record}}]}
    run = {"input_path": "12_audit_your_study.ipynb", "output_path": None}
    run["parameters"] = {"dataset": "study.csv"}
    Path("audit.ipynb").write_text(json.dumps({"cells": [cell], "metadata": {"papermill": run}}))
    Path("model.npz").write_bytes(b"first")
    Path("index.html").write_text(
        "<style>details.code summary { color: #767676; font-size: 0.8rem; }</style></html>"
    )

    def audit_again(dataset, **options):
        def recognise(folder):
            return _first_release.audit_files(folder, dataset, "study")

        write(tmp_path, SECOND, study="study", recognise=recognise, **options)

    return audit_again


def test_an_audit_from_the_first_release_is_renewed(first_audit, tmp_path):
    first_audit("study.csv")
    assert visible(tmp_path) == SECOND | {"study.csv": b"values"}


def test_and_is_kept_from_another_study_or_a_later_file_of_its_name(first_audit):
    with pytest.raises(InputError, match="--overwrite"):
        first_audit("other.csv")
    os.utime("audit.ipynb", (0, 0))
    with pytest.raises(InputError, match="--overwrite"):
        first_audit("study.csv")


@pytest.mark.parametrize("name", ["index.html", "model.npz"])
def test_but_the_users_own_files_beside_it_are_not_taken_for_it(first_audit, name):
    Path(name).write_text("mine")
    with pytest.raises(InputError, match=name):
        first_audit("study.csv", overwrite=True)


def test_a_study_is_known_by_its_contents_wherever_it_lies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in {"a/1.txt": "one", "copy/1.txt": "one", "b/1.txt": "two"}.items():
        Path(name).parent.mkdir()
        Path(name).write_text(content)
    Path("copy/.DS_Store").touch()
    for ending in ("", "/1.txt"):
        a, copy, b = (study_identity({"dataset": name + ending}) for name in ("a", "copy", "b"))
        assert a == copy != b
    assert study_identity({"dataset": "a/1.txt", "drop": ["Age"], "random_state": 3}) == a
    assert study_identity({"dataset": "a/1.txt", "sheet": "Second cohort"}) != a


def test_a_value_that_happens_to_name_a_folder_is_no_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("iris").mkdir()
    assert input_paths({"dataset": "iris", "decimal": ".", "label": "x" * 5000}) == {}
