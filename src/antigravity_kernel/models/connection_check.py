"""Finding out whether a model can be used, with nothing of the user's in the request."""

from .wire import Options, Provider


async def check_answer(provider: Provider) -> None:
    """Raise what a prompt would. A reply that is cut short is still a reply."""
    request = {"contents": [{"role": "user", "parts": [{"text": "Reply with OK."}]}]}
    await provider.generate(request, Options(max_output_tokens=16, timeout=120), lambda *_: None)


async def offered(provider: Provider) -> list[str]:
    """The service's models. Asking for them spends no quota."""
    return [name async for name in provider.models()]
