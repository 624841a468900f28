"""Training, measuring and serving the papers' designs through the command line."""

import json
import math

import numpy as np
import pytest
from support import Repo, free_port
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny_designs import examples_by, one_line_dropped, tiny_settings

from ccrep_core import service
from ccrep_core.settings import Settings

UNEXPORTED = {"CCREP_DEVICE": "cpu-fp32"}  # An export would take longer than the training.


def diff_of(example):
    return "--- a/a.py\n+++ b/a.py\n@@ -1,4 +1,3 @@" + example.change.files[0].hunks[0].body + "\n"


def settings_of(preset, backbone, **changes):
    values = tiny_settings(preset, backbone, **changes)
    return [f"--set={name}={json.dumps(value)}" for name, value in values.items()]


def logged(folder, name):
    (run,) = (folder / "logs").iterdir()
    return [event.value for event in EventAccumulator(str(run)).Reload().Scalars(name)]


@pytest.fixture(scope="module")
def lab(tmp_path_factory, backbone):
    lab = Repo(tmp_path_factory.mktemp("lab"))
    rows = [
        {"diff": diff_of(one), "message": one.message, "label": one.label, "bug": n // 4}
        | {"split": "test" if n < 40 else "train"}
        for n, one in enumerate(examples_by(one_line_dropped, 240))
    ]
    lab.write({"rows.jsonl": "\n".join(map(json.dumps, rows))})
    for preset in ("messages-copy-line", "patches-token", "nngen", "lapredict"):
        options = settings_of(preset, backbone)
        done = lab.ccrep("train", preset, "--data=rows.jsonl", *options, env=UNEXPORTED)
        assert done.returncode == 0, done.stderr.decode()[-2000:]
    return lab


def test_the_list_has_the_papers_sizes(lab):
    names = [line.split()[0] for line in lab.ccrep("train", "--list").stdout.decode().splitlines()]
    assert {"messages-lstm-token", "patches-hybrid", "defects-line", "codisum"} < set(names)
    lines = lab.ccrep("train", "patches-hybrid", "--list").stdout.decode().splitlines()
    shown = {name: json.loads(value) for name, value in (line.split(None, 1) for line in lines)}
    assert shown["backbone"]["name"] == "microsoft/codebert-base"
    assert [shown[name] for name in ("tokens", "lines", "line_layers", "rate")] == [
        256,
        24,
        4,
        1e-5,
    ]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["train", "nngem", "--data=rows.jsonl"], 2, "--list"),
        (["train", "nngen", "--data=rows.jsonl", "--examples=3"], 2, "--examples does not go"),
        (["train", "nngen", "--data=rows.jsonl", "--set=neighbors=3"], 1, "are: neighbours"),
        (["train", "nngen", "--data=rows.jsonl", "--set=neighbours=0"], 1, ">= 1"),
        (["train", "nngen", "--data=rows.jsonl", "--where=bug=none"], 1, "no rows"),
        (["train", "lapredict", "--data=rows.jsonl", "--where=label=true"], 1, "same label"),
        (["evaluate", "models/nngen", "--data=rows.jsonl", "--where=split=train"], 1, "trained on"),
        (["evaluate", "codisum", "--data=rows.jsonl"], 1, "train it first"),
        (
            ["evaluate", "models/nngen", "--data=rows.jsonl", "--against=models/lapredict"],
            1,
            "tasks",
        ),
        (["evaluate", "lapredict", "--data=rows.jsonl", "--folds=2", "--group-by=x"], 1, "no `x`"),
        (["evaluate", "--outputs=rows.jsonl"], 1, "has `outputs`"),
    ],
)
def test_a_mistake_is_named(arguments, status, cause, lab):
    done = lab.ccrep(*arguments)
    assert (done.returncode, cause in done.stderr.decode()) == (status, True), done.stderr


def test_two_generators_are_compared_and_their_outputs_scored_again(lab):
    models = "models/messages-copy-line", "--against=models/nngen"
    figures = lab.json("evaluate", *models, "--data=rows.jsonl", "--save=out.jsonl", env=UNEXPORTED)
    ours = figures["systems"][models[0]]
    assert (figures["rows"], ours["bleu"], figures["paired_bootstrap"]["bleu"]["lead"] >= 0) == (
        40,
        100,
        True,
    )
    again = lab.json("evaluate", "--outputs=out.jsonl")[models[0]]
    assert again == {name: ours[name] for name in ("bleu", "meteor", "rouge_l")}
    assert max(logged(lab.path / models[0], "validation")) == 100


def test_a_trained_design_is_trained_anew_in_grouped_folds(lab):
    options = "--data=rows.jsonl", "--folds=2", "--group-by=bug"
    figures = lab.json("evaluate", "models/patches-token", *options, env=UNEXPORTED)
    assert (figures["rows"], figures["auc"] > 95, figures["f1"] > 90) == (240, True, True)


def test_two_processes_give_the_loss_of_one(lab, backbone):
    options = settings_of(
        "defects-hybrid", backbone, epochs=1, batch=15, micro_batch=3, precision="no"
    )
    train = "train", "defects-hybrid", "--data=rows.jsonl", *options
    launch = (
        "accelerate",
        "launch",
        "--multi_gpu",
        "--num_processes=2",
        f"--main_process_port={free_port()}",
    )
    for command in (
        ["ccrep", *train, "--out=one"],
        [*launch, "-m", "ccrep_core", *train, "--out=two"],
    ):
        done = lab.run(*command, env=UNEXPORTED)
        assert done.returncode == 0, done.stderr.decode()[-2000:]
    one, two = (logged(lab.path / name, "loss") for name in ("one", "two"))
    assert len(one) == 13
    assert two == pytest.approx(one, abs=1e-4)


def test_designs_serve_their_tasks(lab, models):
    names = {"MESSAGE": "messages-copy-line", "PATCH": "patches-token", "DEFECT": "lapredict"}
    env = {f"CCREP_{key}_MODEL": str(lab.path / "models" / name) for key, name in names.items()}
    lab.ccrep("evaluate", env["CCREP_DEFECT_MODEL"], "--data=rows.jsonl", "--save=risks.jsonl")
    risk = json.loads((lab.path / "risks.jsonl").read_text().splitlines()[0])["outputs"].popitem()[
        1
    ]
    for example in examples_by(one_line_dropped, 4):
        given = {"env": env | UNEXPORTED, "stdin": diff_of(example).encode()}
        assert lab.subject("--diff=-", **given).lower() == example.message
        review = lab.json("review", "--diff=-", **given)
        assert review["patch_correctness"]["probability"] == pytest.approx(+example.label, abs=0.1)
        assert review["defect_risk"]["probability"] == round(risk, 4)


@pytest.mark.parametrize("setting", ["REVIEW", "DEFECT"])
def test_a_design_in_the_wrong_setting_is_told_the_right_one(setting, lab, models):
    env = {f"CCREP_{setting}_MODEL": str(lab.path / "models/nngen")}
    diff = diff_of(examples_by(one_line_dropped, 1)[0]).encode()
    assert (
        b"name it in `message_model`" in lab.ccrep("review", "--diff=-", env=env, stdin=diff).stderr
    )


def test_a_diff_becomes_a_vector(lab, models):
    examples = examples_by(one_line_dropped, 40)
    diffs = [diff_of(example) for example in examples]
    shipped = service.embed(diffs)
    assert shipped.shape == (40, 128)
    assert np.allclose(service.embed(diffs[-1:]), shipped[-1:], atol=1e-4)

    own = Settings(vector_model=str(lab.path / "models/patches-token"), device="cpu-fp32")
    first, *others = service.embed(diffs, settings=own)
    _, nearest = min((math.dist(first, other), n) for n, other in enumerate(others, 1))
    assert (len(first), examples[nearest].label) == (32, examples[0].label)
