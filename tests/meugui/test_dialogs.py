import pytest

from meugui.widgets import dialogs


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("A: 10/50/90", "A 10 50 90.csv"),
        ('Which "test"?\n', "Which test.csv"),
        ("?", "Untitled.csv"),
    ],
)
def test_a_suggested_name_is_one_that_windows_allows(title, name):
    assert dialogs.suggested(title, ".csv") == dialogs.last_folder() / name
