import os
import sys
import time
from contextlib import nullcontext

import pytest

from engine import FormatError, TooLarge, files

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.meu"
    files.write_atomically(path, b"old")
    return path


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(saved, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(FormatError, match=r"“model\.meu”: no space left"):
        files.write_atomically(saved, b"new")
    assert saved.read_bytes() == b"old"
    assert list(saved.parent.iterdir()) == [saved]


@posix_only
def test_permissions_and_links_are_kept(saved):
    saved.chmod(0o600)
    link = saved.with_name("link.meu")
    link.symlink_to(saved)
    files.write_atomically(link, b"new")
    assert link.is_symlink()
    assert saved.read_bytes() == b"new"
    assert saved.stat().st_mode & 0o777 == 0o600


def test_a_read_only_file_is_left_alone(saved):
    saved.chmod(0o444)
    with pytest.raises(FormatError, match="read-only"):
        files.write_atomically(saved, b"new")
    assert saved.read_bytes() == b"old"


@pytest.mark.parametrize("refusals", [2, 100])
def test_a_file_in_use_is_waited_for_but_not_for_ever(saved, monkeypatch, refusals):
    replace, pauses = os.replace, []

    def as_windows_does(draft, target):
        if len(pauses) < refusals:
            raise PermissionError(13, "Access is denied")
        replace(draft, target)

    monkeypatch.setattr(os, "replace", as_windows_does)
    monkeypatch.setattr(time, "sleep", pauses.append)
    is_held = refusals > 2
    with pytest.raises(FormatError, match="open in another program") if is_held else nullcontext():
        files.write_atomically(saved, b"new")
    assert saved.read_bytes() == (b"old" if is_held else b"new")
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows protects a file that is open")
def test_a_file_that_a_viewer_has_open_is_explained(saved):
    with saved.open("rb"), pytest.raises(FormatError, match="open in another program"):
        files.write_atomically(saved, b"new")
    assert list(saved.parent.iterdir()) == [saved]


def test_bad_paths_are_explained(tmp_path):
    with pytest.raises(FormatError, match="no folder"):
        files.write_atomically(tmp_path / "absent" / "model.meu", b"")
    with pytest.raises(FormatError, match="not a file"):
        files.write_atomically(tmp_path, b"")
    with pytest.raises(FormatError, match="not a file"):
        files.read_bytes(tmp_path)
    with pytest.raises(FormatError, match=r"Cannot open “absent\.meu”"):
        files.read_bytes(tmp_path / "absent.meu")


def test_a_file_past_the_limit_is_not_read(saved, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2)
    with pytest.raises(TooLarge, match="the limit is"):
        files.read_bytes(saved)
