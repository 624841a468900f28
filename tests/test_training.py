"""Mining, training, measuring and serving, through the command line, on a few rows."""

import json
import re
import shutil

import pytest
import torch
from support import Repo, busy_history
from transformers import AutoModel, BertConfig

from ccrep_core.folders import WEIGHTS
from ccrep_core.models.backbones import fetch
from ccrep_core.models.saved import read_arrays, read_config
from ccrep_core.service.context import settings_for
from ccrep_core.tasks.review.config import ReviewConfig
from ccrep_core.training.trainer import Judge, Schedule, fit, new_accelerator

TINY = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
UNEXPORTED = {"CCREP_DEVICE": "cpu-fp32"}  # An export would take longer than the training.
PATCH = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = None\n"
ANIMALS = [
    "ant",
    "bat",
    "cat",
    "dog",
    "eel",
    "fox",
    "gnu",
    "hen",
    "jay",
    "owl",
    "pig",
    "ram",
    "yak",
]


def tiny_backbone(folder, model, like):
    model.save_pretrained(folder)
    shutil.copy(fetch(like.backbone) / "tokenizer.json", folder)
    return folder


def chores(days=range(700, 739)):
    for day in days:
        verb, animal = ["Feed", "Wash", "Walk"][day % 3], ANIMALS[day % len(ANIMALS)]
        yield f"{verb} the {animal}", {f"zoo/{day}.py": f"{verb.lower()}(the.{animal})\n"}, day


def succeeds(repo, *arguments, env=UNEXPORTED):
    done = repo.ccrep(*arguments, env=env)
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    return done.stdout.decode()


@pytest.fixture(scope="module")
def mined(models, tmp_path_factory):
    folder = Repo(tmp_path_factory.mktemp("mined"))
    table = ["repository\tsplit\thead"]
    for seed, split in enumerate(["train", "valid", "dev"]):
        Repo.create(folder.path / "acme" / split).import_history(
            [*busy_history(600, seed), *chores()]
        )
        table.append(f"acme/{split}\t{split}\tmain")
    folder.write({"repositories.tsv": "\n".join(table)})
    succeeds(folder, "mine", "repositories.tsv", "--out=rows")
    return folder


def test_dev_repositories_give_no_messages_to_learn_from(mined):
    assert sorted(path.name for path in (mined.path / "rows/messages").iterdir()) == [
        "train",
        "valid",
    ]


def test_a_message_model_is_trained_and_served(mined, project):
    rows = mined.path / "rows/messages/valid/acme+valid.jsonl"
    rows.write_text("".join(rows.read_text().splitlines(keepends=True)[:3]))
    options = "--data=rows", "--out=messages", "--examples=24"
    succeeds(mined, "train", "messages", *options)
    adapter = read_arrays(mined.path / "messages", "adapter")
    assert all(weights.any() for weights in adapter.values())  # Half of them start at zero.
    own = UNEXPORTED | {"CCREP_MESSAGE_MODEL": str(mined.path / "messages")}
    assert project.json("suggest", env=own) != project.json("suggest")

    config = mined.path / "messages/config.json"
    config.write_text(re.sub(r'(?<="sha256": ")\w', "-", config.read_text()))
    assert b"that these weights were trained on" in project.ccrep("suggest", env=own).stderr


def test_a_review_model_learns_which_commits_need_fixes(mined):
    backbone = tiny_backbone(
        mined.path / "bert",
        AutoModel.from_config(BertConfig(vocab_size=50_368, **TINY)),
        read_config(WEIGHTS / "review", ReviewConfig),
    )
    patches = [
        {"bug": f"bug-{n // 2}", "correct": n % 2 == 0, "diff": PATCH + f"+x = {n % 2}\n"}
        for n in range(20)
    ]
    mined.write({"patches.jsonl": "\n".join(map(json.dumps, patches))})
    options = "--data=rows", "--out=review", f"--backbone={backbone}", "--examples=64"
    succeeds(mined, "train", "review", *options, "--patches=patches.jsonl")
    own = UNEXPORTED | {"CCREP_REVIEW_MODEL": str(mined.path / "review")}
    assert mined.json("evaluate", "review", "--data=rows", env=own)["commits"]["auc"]["model"] > 90


def test_a_bad_row_is_reported_with_its_line(mined):
    mined.write(
        {"bad.jsonl": json.dumps({"bug": "a", "correct": True, "diff": PATCH + "+y\n"}) + "\n\n{}"}
    )
    done = mined.ccrep("train", "review", "--data=rows", "--out=x", "--patches=bad.jsonl")
    assert (done.returncode, b"line 3 of bad.jsonl" in done.stderr) == (1, True)


def test_messages_are_measured_beside_the_nearest_neighbour(mined):
    mined.write({"cases.tsv": "repository\tcommit\nacme/dev\tmain\nacme/dev\tmain~\n"})
    figures = mined.json("evaluate", "messages", "--data=cases.tsv", "--typing")
    assert (figures["cases"], figures["grounded"], figures["in_style"]) == (2, 100, 100)
    assert figures["best_of_three"] >= figures["rouge_l"] > 30 < figures["nearest_neighbour"]
    assert 0 < figures["characters_saved"] <= 100


def test_adapting_keeps_only_a_better_model(repo, models):
    repo.import_history(chores())
    report = succeeds(repo, "train", "--adapt", "--examples=8")
    before, after = map(float, re.findall(r"\d+\.\d", report))
    is_kept = settings_for(repo.open()).message_model != str(WEIGHTS / "messages")
    assert is_kept == ("Kept" in report)
    assert after >= before if is_kept else after <= before


class Line(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.zeros(1))

    def forward(self, rows):
        return ((self.slope - 3) * torch.tensor(rows)).square().mean()


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    rows, schedule = [0.5, 1.0, 2.0], Schedule(examples=200, rate=0.1, batch=2, micro_batch=1)
    whole, broken, resumed = Line(), Line(), Line()
    fit(whole, rows, schedule, tmp_path / "whole", new_accelerator())

    monkeypatch.setattr("ccrep_core.training.trainer._SECONDS_A_CHECKPOINT", 0)
    calls = iter(range(41))
    broken.register_forward_hook(lambda *_: [next(calls), None][1])
    with pytest.raises(StopIteration):
        fit(broken, rows, schedule, tmp_path / "broken", new_accelerator())
    fit(resumed, rows, schedule, tmp_path / "broken", new_accelerator())
    assert resumed.slope.item() == whole.slope.item() == pytest.approx(3, abs=0.2)


def test_training_stops_early_and_keeps_the_best_pass_even_after_a_resume(tmp_path):
    schedule, seen = Schedule(examples=900, rate=0.5, batch=1, micro_batch=1), []

    def train(model):
        def nearness_to_one():
            seen.append(model.slope.item())
            return -abs(seen[-1] - 1)

        judge = Judge(nearness_to_one, patience=2)
        fit(model, [1.0] * 3, schedule, tmp_path / "run", new_accelerator(), judge=judge)
        return model.slope.item()

    assert train(Line()) == train(Line()) == seen[-3] == min(seen, key=lambda x: abs(x - 1))
