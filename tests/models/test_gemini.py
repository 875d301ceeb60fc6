"""What Gemini's generations take of a tool's media, and the limits of a free key."""

import pytest

from antigravity_kernel import errors
from provider_client import media, results
from scripted import Call, Status

PLOT, SOUND = media("image/png", b"plot"), media("audio/wav", b"sound")


def shapes(request):
    """Of each turn after the calls: its kinds of part, with the number of media inside each."""
    return [
        [
            ("result", len(part["functionResponse"].get("parts", ())))
            if "functionResponse" in part
            else next(iter(part))
            for part in turn["parts"]
        ]
        for turn in request.body["contents"][2:]
    ]


@pytest.mark.parametrize("wire", ["gemini", "vertex"])
def test_on_gemini_3_media_go_inside_their_result_and_the_rest_in_a_turn_after(client, model, wire):
    model.script([Call("plot"), Call("plot")])
    first, second = results(client.use(wire).say("Plot both"))
    client.say(first, PLOT, second, PLOT, SOUND, PLOT, "A note.", media("application/zip"))
    assert shapes(model.requests[-1]) == [
        [("result", 1), ("result", 2)],
        ["inlineData", "text", "text"],
    ]
    assert [reason for _, reason in model.refused] == ["Unsupported MIME type: application/zip"]


def test_a_conversation_moves_between_generations_in_the_shape_of_each(client, model):
    model.script(Call("plot"))
    [result] = results(client.use("gemini").say("Plot it"))
    result["functionResponse"]["parts"] = [PLOT]
    client.use("gemini", "gemini-2.5-flash").say(result)
    assert shapes(model.requests[-1]) == [[("result", 0)], ["inlineData"]]
    client.use("gemini").say("And now?")
    assert shapes(model.requests[-1])[0] == [("result", 1)]
    assert not model.refused


def test_an_alias_of_an_earlier_generation_is_found_out_once(client, model):
    model.models.append("gemini-old-alias")
    model.script(Call("plot"))
    client.say(*results(client.use("gemini", "gemini-old-alias").say("Plot it")), PLOT)
    assert client.say("And now?").warning == ""
    assert model.requests[-1].images == [b"plot"] and len(model.refused) == 1


def test_a_temperature_that_the_model_ignores_is_told_of_once(client):
    assert "ignores temperature" in client.use("gemini").say("hi", temperature=0).warning
    assert not client.say("again", temperature=0).warning
    assert not client.use("gemini", "gemini-2.5-flash").say("hi", temperature=0).warning


def test_a_search_that_a_free_key_lacks_is_no_rate_limit(client, model):
    client.extra["tools"] = [{"googleSearch": {}}]
    model.script(Status.search_on_a_free_key(), Status(429), Status(429, delay=2))
    with pytest.raises(errors.QuotaError, match="free Gemini key does not include") as raised:
        client.use("gemini").say("Search")
    assert "rate" not in str(raised.value)
    for _ in range(2):
        with pytest.raises(errors.RateLimitError):
            client.say("Search")
    model.script(Status.search_on_a_free_key())
    with pytest.raises(errors.RateLimitError):  # on Vertex AI, a bare 429 is a busy moment
        client.use("vertex").say("Search")


def test_a_spent_daily_quota_names_a_model_with_a_larger_one(client, model):
    model.models.append("gemini-3.5-flash-lite")
    model.script(Status.daily_quota(), Status.daily_quota())
    with pytest.raises(errors.QuotaError, match=r"`%agent model gemini-3\.5-flash-lite`"):
        client.use("gemini").say("hi")
    with pytest.raises(errors.QuotaError, match="Wait for it to renew"):
        client.use("gemini", "gemini-3.5-flash-lite").say("hi")
