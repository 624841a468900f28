import pytest

from ccrep_core.errors import CcrepError
from ccrep_core.settings import Settings, load_settings, shared_values


@pytest.fixture
def user_file(tmp_path, monkeypatch):
    monkeypatch.setenv("CCREP_CONFIG", str(tmp_path / "config.toml"))
    return tmp_path / "config.toml"


def test_the_environment_beats_the_repository_which_beats_the_user(repo, user_file, monkeypatch):
    user_file.write_text('style = "plain"\nhistory_window = 10\nmax_subject_length = 50\n')
    repo.write({".github/ccrep.toml": 'Style = "AREA"\r\nhistory_window = 20\r\n'.encode("utf-16")})
    monkeypatch.setenv("CCREP_HISTORY_WINDOW", "30")
    found = load_settings(shared_values(repo.path))
    assert (found.max_subject_length, found.style, found.history_window) == (50, "area", 30)


@pytest.mark.parametrize(
    "name", [name for name in Settings.__struct_fields__ if name.endswith(("_url", "_model"))]
)
def test_a_repository_can_name_no_server_or_model(repo, name):
    repo.write({".github/ccrep.toml": f'{name} = "https://example.com"'})
    with pytest.raises(CcrepError, match=f"may not set `{name}`"):
        load_settings(shared_values(repo.path))


@pytest.mark.parametrize("line_end", ["\r", "\r\n"])
def test_any_line_end_will_do(user_file, line_end):
    user_file.write_bytes(line_end.join(["# Mine", 'style = "area"', ""]).encode())
    assert load_settings().style == "area"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\nstyle = \n", "line 2"),
        ('stile = "plain"', "line 1: unknown `stile`"),
        ('# style\n\nSTYLE = "fancy"', "line 3: .*fancy"),
        ('server_url = "http://gpu.example.com"', "https://"),
        ('message_model = "weights"', "absolute"),
    ],
)
def test_a_mistake_is_named(user_file, text, cause):
    user_file.write_text(text)
    with pytest.raises(CcrepError, match=cause):
        load_settings()
