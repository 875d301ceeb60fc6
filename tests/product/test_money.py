"""Prices in a turn's footer, in `%agent usage` and in a budget."""

import asyncio

import genai_prices
import pytest

from antigravity_kernel.models.prices import Tariff, as_money
from antigravity_kernel.models.wire import Usage
from scripted import Tokens


def listed(model, provider, input, output, cached=0, tier=None):
    usage = genai_prices.Usage(input_tokens=input, output_tokens=output, cache_read_tokens=cached)
    context = {"service_tier": tier} if tier else None
    found = genai_prices.calc_price(usage, model, provider_id=provider, price_context=context)
    return float(found.total_price)


@pytest.mark.parametrize(
    ("model", "address", "name", "provider", "tier"),
    [
        ("gemini-2.5-pro", "", "gemini-2.5-pro", "google", ""),
        ("gemini-3.8-flash", "", "gemini-3.8-flash", "google", "flex"),
        ("openai:gpt-4o", "https://api.openai.com/v1", "gpt-4o", "openai", ""),
        ("xai:grok-3", "https://api.x.ai/v1", "grok-3", "x-ai", ""),
        ("openai:claude-sonnet-4-5", "https://llm.example/v1", "claude-sonnet-4-5", None, ""),
    ],
)
def test_kept_rates_give_the_librarys_own_price(
    monkeypatch, tmp_path, model, address, name, provider, tier
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    read = asyncio.run(Tariff(model, address, tier).loaded())
    monkeypatch.setattr("antigravity_kernel.models.prices._look_up", None)
    kept = asyncio.run(Tariff(model, address, tier).loaded())
    for counts in [(1000, 200, 0), (50_000, 10, 40_000), (200_000, 7, 0), (300_000, 900, 1000)]:
        price = pytest.approx(listed(name, provider, *counts, tier))
        assert read.dollars(Usage(*counts)) == price and kept.dollars(Usage(*counts)) == price


def test_small_sums_keep_two_digits():
    sums = [0, 0.00001234, 0.00999, 0.0949, 0.096, 1234.5]
    assert list(map(as_money, sums)) == [
        "$0.00",
        "$0.000012",
        "$0.010",
        "$0.095",
        "$0.10",
        "$1,234.50",
    ]


def test_money_is_shown_and_a_budget_in_dollars_stops_the_spending(nb, model):
    model.respond = lambda request: ["ok", Tokens(100_000, 10_000)]
    price = listed("gemini-3.8-flash", "google", 100_000, 10_000)
    assert f"110,000 tokens · {as_money(price)}" in nb.run("Hello there, agent").text
    assert as_money(price) in nb.run("%agent usage").text

    nb.restart()
    nb.run(f"from antigravity_kernel import agent\n%agent budget dollars={price * 2.5:.4f}")
    error = nb.attempt("agent.map('{}', range(9), concurrency=1)").error
    assert error.startswith("BudgetError") and "dollars=" in error and model.count == 4
    assert nb.value("agent.usage.dollars") == pytest.approx(3 * price)
    assert not nb.value("'genai_prices' in __import__('sys').modules")

    nb.run("agent.budget(dollars=5)")
    assert "not known" in nb.attempt("agent.ask('Hi', model='gemini-unheard-of')").error
    assert "Give a number" in nb.attempt("agent.budget(dollars=float('nan'))").error
    assert model.count == 4
