"""A real llama.cpp server with the message model's backbone, quantized to Q8_0."""

import json
import subprocess
import urllib.request
from contextlib import contextmanager, suppress

import gguf
from safetensors.torch import load_file
from support import eventually, free_port

from ccrep_core.folders import WEIGHTS
from ccrep_core.models.backbones import fetch
from ccrep_core.models.saved import read_config
from ccrep_core.tasks.messages.config import MessagesConfig


@contextmanager
def llama_server(scratch, *options):
    """Yields its address."""
    model, port = scratch / "model.gguf", free_port()
    if not model.exists():
        _write_gguf(fetch(read_config(WEIGHTS / "messages", MessagesConfig).backbone), model)
    url = f"http://127.0.0.1:{port}"

    def is_ready():
        with suppress(OSError), urllib.request.urlopen(f"{url}/health"):
            return True

    command = ["llama-server", "-m", model, "--port", str(port), "--chat-template", "chatml"]
    with subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL) as server:
        try:
            eventually(is_ready)
            yield url
        finally:
            server.terminate()


def _write_gguf(folder, path):
    config = json.loads((folder / "config.json").read_bytes())
    layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(writer, json.loads((folder / "tokenizer.json").read_bytes()), config)
    names, half = (
        gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers),
        config["hidden_size"] // heads // 2,
    )
    for name, tensor in load_file(folder / "model.safetensors").items():
        weights, kind = tensor.float().numpy(), None
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, not halves.
            weights = (
                weights.reshape(-1, 2, half, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
            )
        if weights.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
            weights = gguf.quantize(weights, kind)
        writer.add_tensor(names.get_name(name, [".weight"]), weights, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, tokenizer, config):
    vocabulary, special = (
        tokenizer["model"]["vocab"],
        {t["content"] for t in tokenizer["added_tokens"]},
    )
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(
        [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
