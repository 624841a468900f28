from support import busy_history


def test_too_few_fixes_is_said(project):
    found = project.json("backtest")
    assert (found["model"], found["commits"]) == (None, 4)
    assert b"too few fixes to judge" in project.ccrep("backtest").stdout


def test_it_is_compared_with_lines_added_and_drawn(models, tmp_path, repo):
    repo.import_history(busy_history(460))
    found = repo.json("backtest", "--html", tmp_path / "page.html")
    assert found["labelled"] < found["commits"]  # The last year's are too young.
    assert found["model"]["auc"] > found["lines_added"]["auc"] > 0.7
    page = (tmp_path / "page.html").read_text()
    assert page.count("<svg") == 3
    assert not any(outside in page for outside in ("<script", "src=", "href="))
    assert repo.json("backtest") == found
