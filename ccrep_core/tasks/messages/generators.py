"""Stronger generators that a user can name. They only propose: ccrep still checks and ranks."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from ccrep_core.errors import CcrepError
from ccrep_core.tasks.messages.digest import digest
from ccrep_core.tasks.messages.prompt import CUE, history_part
from ccrep_core.tasks.messages.request import MessageRequest

Chat = list[dict[str, str]]
Generator = Callable[[Chat, int], list[str]]  # From a chat and a seed to answers.

_ANSWERS = 4
_TEMPERATURE = 0.5
_NEW_TOKENS = 48
_DIGEST_CHARACTERS = 4000
_INSTRUCTIONS = (
    "You write the subject line of a git commit. Answer with that one line and nothing else. Say"
    " only what the change shows, in the style of the earlier subjects. In the change, `~` marks an"
    " edited line, `[old => new]` the edit in it, `@` the enclosing code and `=` an unchanged line."
)


class _Choice(msgspec.Struct):
    message: dict[str, Any]


class _Completion(msgspec.Struct):
    choices: list[_Choice]


def stronger_generator(model: str | None, url: str | None, key: str | None) -> Generator | None:
    if not model:
        return None
    return _chat_server(url, model, key) if url else _hugging_face_model(model)


def ask(
    generator: Generator, request: MessageRequest, salience: Mapping[str, float], seed: int
) -> list[str]:
    question = [
        f"Earlier subjects:\n{history_part(request.brief.precedent)}",
        f"Change:\n{digest(request.brief, salience, _DIGEST_CHARACTERS)}\n",
        f"Use at most {request.convention.max_length} characters.",
        "Follow Conventional Commits." * (request.convention.form == "conventional"),
        f"Start with exactly: {request.prefix}" * bool(request.prefix),
        CUE,
    ]
    chat = [
        {"role": "system", "content": _INSTRUCTIONS},
        {"role": "user", "content": "\n".join(filter(None, question))},
    ]
    return [subject for subject in map(_first_line, generator(chat, seed)) if subject]


def _first_line(answer: str) -> str:
    lines = answer.rpartition("</think>")[2].splitlines()
    line = next((line.strip() for line in lines if line.strip() and line[:3] != "```"), "")
    line = re.sub(r"^(subject|like\d|author|files|recent): *", "", line, flags=re.IGNORECASE)
    quoted = re.fullmatch(r"""(["'`])([^"'`]*)\1""", line)
    return (quoted[2] if quoted else line)[:200] if line.isprintable() else ""


def _chat_server(url: str, model: str, key: str | None) -> Generator:
    from ccrep_core.web import post_json

    def answer(chat: Chat, seed: int) -> str:
        question = {"model": model, "messages": chat, "seed": seed}
        sampling = {"temperature": _TEMPERATURE, "max_tokens": _NEW_TOKENS}
        address = f"{url.rstrip('/')}/chat/completions"
        reply = post_json(address, msgspec.json.encode(question | sampling), key)
        try:
            return msgspec.json.decode(reply, type=_Completion).choices[0].message["content"] or ""
        except (msgspec.DecodeError, LookupError):
            raise CcrepError(f"{address} sent no chat completion; check `generator_url`") from None

    # A request for each answer, as Ollama ignores `n`.
    return lambda chat, seed: [answer(chat, seed + offset) for offset in range(_ANSWERS)]


def _hugging_face_model(name: str) -> Generator:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    def load(**options: bool) -> tuple[Any, Any]:
        model = AutoModelForCausalLM.from_pretrained(name, use_safetensors=True, **options)
        return model, AutoTokenizer.from_pretrained(name, **options)

    try:
        try:
            model, tokenizer = load(local_files_only=True, trust_remote_code=False)
        except OSError:
            model, tokenizer = load(trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise CcrepError(f"cannot load {name}; check `generator_model` and the network") from error
    device = torch.accelerator.current_accelerator(check_available=True)
    model = model.to(device) if device else model.float()

    def answers(chat: Chat, seed: int) -> list[str]:
        for marker in tokenizer.all_special_tokens:  # In code they are text, not turns of a chat.
            chat = [{**turn, "content": turn["content"].replace(marker, " ")} for turn in chat]
        text = "\n".join(turn["content"] for turn in chat)
        if tokenizer.chat_template:
            text = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        ids = tokenizer(text, add_special_tokens=not tokenizer.chat_template, return_tensors="pt")
        torch.manual_seed(seed)
        written = model.generate(
            **ids.to(model.device),
            do_sample=True,
            temperature=_TEMPERATURE,
            max_new_tokens=_NEW_TOKENS,
            num_return_sequences=_ANSWERS,
            pad_token_id=tokenizer.eos_token_id,
        )
        return tokenizer.batch_decode(
            written[:, ids.input_ids.shape[1] :], skip_special_tokens=True
        )

    return answers
