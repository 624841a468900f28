"""Times ccrep beside its baselines in one run, and prints the ratios.

    PYTHONPATH=tests python benchmarks/peers.py CLONE [ROW...] [--device cuda]

The changes are the clone's latest commits. It needs `llama-server` and GNU `time` on the PATH.
"""

import asyncio
import inspect
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import click
import numpy as np
import torch
from dense import Uncached, dense_logits
from lsp_support import box_uri, editor_for
from support import Repo
from timing import Stopwatch, copy_of, latest_commits, stage

from ccrep_core import service
from ccrep_core.change.gitdiff import read_commits
from ccrep_core.folders import WEIGHTS
from ccrep_core.inference.local import stop
from ccrep_core.models.backbones import fetch, load_tokenizer, pin
from ccrep_core.models.copy_decoder import CopyDecoder
from ccrep_core.models.engine import Engine, choose_engine
from ccrep_core.models.saved import write_config
from ccrep_core.models.search import Source, beam_search
from ccrep_core.tasks.designs.example import Example
from ccrep_core.tasks.designs.loading import design_graphs, load_system, new_network
from ccrep_core.tasks.messages.drafting import Drafter
from ccrep_core.tasks.messages.graph import decoder_graph
from ccrep_core.tasks.messages.prompt import prompt_parts
from ccrep_core.tasks.messages.proposer import DRAWS, TEMPERATURE
from ccrep_core.tasks.messages.salience import Salience
from ccrep_core.tasks.messages.spelling import Spelling
from ccrep_core.tasks.messages.tree import TokenTree
from ccrep_core.training.designs.presets import changed, preset_design
from ccrep_core.web import post_json

Ratio = tuple[str, float, float]  # What was timed, the baseline's seconds, and ours.

MESSAGES = WEIGHTS / "messages"
LLAMA_SETTINGS = [
    ("--flash-attn", attention, *cache)
    for attention in ("on", "off")
    for cache in ([], ["--kv-unified"])
]


def plain_generation(folder: str, device: str) -> Callable[[], object]:
    """transformers in fp32: 256 tokens of prompt and 16 new ones, one candidate."""
    import torch
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).to(device)
    prompt = torch.arange(1000, 1256, device=device)[None]
    return lambda: model.generate(prompt, min_new_tokens=16, max_new_tokens=16).tolist()


@dataclass(frozen=True)
class Bench:
    repo: Repo
    engine: Engine
    shas: Sequence[str]
    changes: int

    @property
    def backbone(self) -> Path:
        return fetch(decoder_graph(MESSAGES).backbone)

    def scoring(self) -> Iterator[Ratio]:
        """The heads are untrained, which costs the same. Each side tokenizes for itself."""
        commits = read_commits(self.repo.open(), self.shas, context=3)
        examples = [Example(change, 0, one.message) for one, change in commits if change.files]
        for preset in ("defects-line", "patches-hybrid"):
            backbone = {"backbone": pin("FacebookAI/roberta-base"), "frozen": True}
            design, watch = changed(preset_design(preset), backbone), Stopwatch()
            dense = new_network(design, examples, None).to(self.engine.device).eval()
            with tempfile.TemporaryDirectory() as scratch:
                write_config(folder := Path(scratch), design)
                dense.save(folder)
                for graph in design_graphs(folder):
                    self.engine.prepare(graph)
                ours = load_system(folder, self.engine)
                ours.predict(examples[:1])
            with watch("ours"):
                quick = ours.predict(examples)
            with watch("dense"):
                exact = dense_logits(dense, [*map(dense.item, examples)], design.lines)
            agreement = np.corrcoef(quick, exact)[0, 1]
            name = f"scoring, {preset} (correlation {agreement:.3f})"
            yield name, watch.median("dense"), watch.median("ours")

    @torch.no_grad()
    def beam(self) -> Iterator[Ratio]:
        """The paper's sizes, untrained: 8 diffs of 300 tokens, 5 beams, 20 steps."""
        sizes = {"memory": 1536, "width": 1536, "embedding": 768, "attention": 2048}
        with torch.device(self.engine.device):
            decoder = CopyDecoder(10_000, **sizes, layers=4, heads=8, steps=50, dropout=0).eval()
            symbols, watch = torch.randint(4, 10_000, (8, 300)), Stopwatch()
            source = Source(torch.randn(8, 300, 1536), symbols < 0, symbols)
        for name, one in (("warm-up", decoder), ("ours", decoder), ("plain", Uncached(decoder))):
            with watch(name):
                beam_search(one, source, [5] * 20, 5, by_mean=False)
        yield "beam search", watch.median("plain"), watch.median("ours")

    def candidates(self) -> Iterator[Ratio]:
        """The server writes as many tokens a candidate as ours had on average."""
        from llama_server import llama_server

        run, watch, asked = self.engine.load(decoder_graph(MESSAGES)), Stopwatch(), []
        spelling, salience = Spelling(load_tokenizer(self.backbone)), Salience.load(MESSAGES)
        service.index(self.repo.open(), self.shas[0], for_review=False)
        for sha in self.shas[: self.changes]:
            brief = service.Suggester(service.commit(self.repo.open(), sha)).brief
            odds = salience(brief)
            with watch("ours"):
                drafter = Drafter(brief, odds, TokenTree(self.engine, run, self.backbone), spelling)
                drafts = drafter.draw("", [], DRAWS, TEMPERATURE)
            length = fmean(len(draft.odds) for draft in drafts for _ in range(draft.draws))
            asked.append({"prompt": "".join(prompt_parts(brief, odds)), "n_predict": round(length)})
        sampling = {"n_cmpl": DRAWS, "temperature": TEMPERATURE, "ignore_eos": True}
        shared = f"--parallel={DRAWS}", f"--ctx-size={768 * DRAWS}", f"--threads={os.cpu_count()}"
        with tempfile.TemporaryDirectory() as scratch:
            for settings in LLAMA_SETTINGS:
                options = [part for option in shared for part in option.split("=")]
                with llama_server(Path(scratch), *options, *settings) as url:
                    for question in asked:
                        with watch(" ".join(settings)):
                            reply = post_json(
                                f"{url}/completion", json.dumps(question | sampling).encode(), None
                            )
                        assert len(json.loads(reply)) == DRAWS
        best = min((" ".join(settings) for settings in LLAMA_SETTINGS), key=watch.median)
        yield f"{DRAWS} candidates (llama-server {best})", watch.median(best), watch.median("ours")

    def suggest(self) -> Iterator[Ratio]:
        generate, watch = plain_generation(str(self.backbone), self.engine.device), Stopwatch()
        stage(self.repo, self.shas[0])
        self.repo.ccrep("index", "--messages-only")
        self.repo.ccrep("suggest")
        generate()
        for sha in self.shas[1 : 1 + self.changes]:
            stage(self.repo, sha)
            watch.run("warm", self.repo, "ccrep", "suggest")
            with watch("plain"):
                generate()
        yield "warm suggest", watch.median("plain"), watch.median("warm")
        asyncio.run(self._editor(watch, self.shas[1 + self.changes :][: self.changes]))
        yield "first suggestion in the editor", watch.median("warm"), watch.median("editor")

    def cold(self) -> Iterator[Ratio]:
        watch, source = Stopwatch(), inspect.getsource(plain_generation)
        call = f"plain_generation({str(self.backbone)!r}, {self.engine.device!r})()"
        program = f"from typing import Callable\n{source}\n{call}"
        service.index(self.repo.open(), self.shas[0], for_review=False)
        for sha in self.shas[:3]:
            stage(self.repo, sha)
            stop()
            watch.run("ours", self.repo, "ccrep", "suggest")
            watch.run("plain", self.repo, sys.executable, "-P", "-c", program)
        yield "cold suggest", watch.median("plain"), watch.median("ours")

    def indexing(self) -> Iterator[Ratio]:
        watch, log = (
            Stopwatch(),
            ("git", "log", "-p", "--no-merges", "-5000", f"--output={os.devnull}"),
        )
        for _ in range(3):
            for cached in (self.repo.path / ".git/ccrep").glob("*"):
                cached.unlink()
            watch.run("git", self.repo, *log)
            watch.run("ours", self.repo, "ccrep", "index", "--messages-only")
        yield "indexing 5,000 commits", watch.median("git"), watch.median("ours")

    async def _editor(self, watch: Stopwatch, shas: Sequence[str]) -> None:
        async with editor_for(self.repo.path) as editor:
            for sha in shas:
                stage(self.repo, sha)
                await asyncio.sleep(2.5)  # The time it takes to reach the message box.
                with watch("editor"):
                    editor.open(box_uri(self.repo.path))
                    assert await editor.ghost_text(0)


ROWS = ["indexing", "suggest", "cold", "candidates", "beam", "scoring"]


@click.command(help=__doc__)
@click.argument("clone", type=Path)
@click.argument("rows", nargs=-1, type=click.Choice(ROWS))
@click.option("--device", default="cpu")
@click.option("--commits", default=256, help="How many to score.")
@click.option("--changes", default=15, help="How many to suggest for.")
def main(clone: Path, rows: Sequence[str], device: str, commits: int, changes: int) -> None:
    os.environ["CCREP_DEVICE"] = device
    with copy_of(clone) as repo:
        bench = Bench(repo, choose_engine(device), latest_commits(repo, commits), changes)
        print(f"{'':60} baseline s    ours s    ratio")
        for row in rows or ROWS:
            for name, baseline, ours in getattr(bench, row)():
                print(f"{name:60} {baseline:10.3f} {ours:9.3f} {baseline / ours:8.2f}", flush=True)


if __name__ == "__main__":
    main()
