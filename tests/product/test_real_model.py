"""A prompt on a real model."""

from real_model import real_model


def test_a_real_model_answers_a_prompt(start, model):
    nb = start(ANTIGRAVITY_MODEL=f"local:{real_model()}", ANTIGRAVITY_MAX_OUTPUT_TOKENS=24)
    nb.run("%agent deny run_python")
    shown = nb.run("What is the capital of France?").text
    nb.run("from antigravity_kernel import agent")
    assert (answer := nb.value("agent.last.answer").strip()) and answer.split()[0] in shown
    assert 0 < nb.value("agent.last.usage.input") < 400 and model.count == 0
