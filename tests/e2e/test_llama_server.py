import re

from llama_server import llama_server

from ccrep_core.tasks.messages.generators import stronger_generator


def test_a_real_openai_compatible_server(project, tmp_path):
    with llama_server(tmp_path) as url:
        question = [{"role": "user", "content": "What is the capital of France?"}]
        assert "Paris" in " ".join(stronger_generator("any", f"{url}/v1", None)(question, 0))
        settings = {"CCREP_GENERATOR_URL": f"{url}/v1", "CCREP_GENERATOR_MODEL": "any"}
        assert re.fullmatch(r"[A-Z].{3,70}[^.]", project.subject(env=settings))
    assert project.ccrep("suggest", env=settings).returncode == 1
