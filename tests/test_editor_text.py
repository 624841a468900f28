import pytest

from ccrep_core.history.convention import Convention
from lsp_server import hints, uris


def test_a_subject_that_is_all_label_is_left_as_it_is():
    assert hints.mended("[work in progress] ", Convention(), "Fix x") == "[work in progress] "


@pytest.mark.parametrize(
    "uri", ["file://[:x]/.git/COMMIT_EDITMSG", "vscode-scm:input?rootUri%3Dfile%3A%2F%2F%5D"]
)
def test_a_malformed_uri_names_nothing(uri):
    assert (uris.message_file(uri), uris.source_control_root(uri)) == (None, None)
