"""What a request costs, by the list prices that come with genai-prices. Nothing is fetched.

That library takes longer to load than all the rest of a first answer. So a model's rates are read
from it on a thread while its first request is under way, and are kept in a file for the day.
"""

import asyncio
import json
import logging
import os
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ..system.private_files import make_folder, write_atomically
from ..system.proxies import is_loopback
from .service import is_gemini, is_local
from .tape import digest
from .wire import Usage

log = logging.getLogger(__name__)

FORMAT = 1
_OWN_SERVERS = ("ollama", "lmstudio", "vllm")


class Rates(NamedTuple):
    """Dollars for a million tokens, in a request with more than `above` tokens of input."""

    above: float
    input: float
    cached: float
    audio: float
    output: float


# For each hour of the day in UTC, the rates from the smallest request up. Empty if not known.
Schedule = list[list[Rates]]
_FREE: Schedule = [[Rates(-1, 0, 0, 0, 0)]] * 24


class Tariff:
    """One model's prices. Await `loaded` first. A server on this machine has no `address`."""

    def __init__(self, model: str, address: str, tier: str) -> None:
        self._schedule: Future[Schedule] = Future()
        self._schedule.set_running_or_notify_cancel()  # so that no waiter can cancel it
        file = _cache_folder() / f"{digest(model, address, tier)}.json"
        if is_local(model) or (model.partition(":")[0] in _OWN_SERVERS and not address):
            self._schedule.set_result(_FREE)
        elif (kept := _kept(file)) is not None:
            self._schedule.set_result(kept)
        else:
            arguments = (file, model, address, tier)
            threading.Thread(target=self._load, args=arguments, name="antigravity-prices").start()

    async def loaded(self) -> "Tariff":
        if not self._schedule.done():
            await asyncio.wrap_future(self._schedule)
        return self

    @property
    def known(self) -> bool:
        return bool(self._schedule.result())

    def dollars(self, usage: Usage) -> float:
        """The price of one request, or 0 where it is not known."""
        if not (schedule := self._schedule.result()):
            return 0.0
        hour = int(time.time() // 3600 % 24)
        rates = max(each for each in schedule[hour] if usage.input > each.above)
        fresh = max(usage.input - usage.cached, 0)
        audio = min(usage.modalities.get("AUDIO", 0), fresh)
        read = (fresh - audio) * rates.input + audio * rates.audio + usage.cached * rates.cached
        return (read + usage.output * rates.output) / 1e6

    def _load(self, file: Path, model: str, address: str, tier: str) -> None:
        schedule: Schedule = []
        try:
            schedule = _look_up(model, address, tier)
            with suppress(OSError):
                make_folder(file.parent)
                write_atomically(file, json.dumps({"edition": _edition(), "rates": schedule}))
        except Exception as error:  # an answer that was paid for must not fail over its price
            log.warning("The prices of %s cannot be read: %r", model, error)
        finally:
            self._schedule.set_result(schedule)


class Prices:
    def __init__(self) -> None:
        self._tariffs: dict[tuple[str, str, str], Tariff] = {}

    def tariff(self, model: str, address: str, tier: str) -> Tariff:
        if is_local(model) or is_loopback(urlsplit(address).hostname or ""):
            address = ""
        key = (model, address, tier.removeprefix("auto"))
        if key not in self._tariffs:
            self._tariffs[key] = Tariff(*key)
        return self._tariffs[key]


def as_money(dollars: float) -> str:
    """Cents, or two digits of a smaller sum."""
    if dollars >= 0.095 or not dollars:
        return f"${dollars:,.2f}"
    places = 1 - int(f"{dollars:.1e}".partition("e")[2])
    return f"${dollars:.{places}f}"


def _cache_folder() -> Path:
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(root, "antigravity-kernel", "prices")


def _edition() -> str:
    """It changes with the day, since prices have dates, and when the library is upgraded."""
    spec = find_spec("genai_prices")
    size = os.path.getsize(Path(spec.origin).with_name("data.py")) if spec and spec.origin else 0
    return f"{FORMAT} {datetime.now(UTC):%F} {size}"


def _kept(file: Path) -> Schedule | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(file.read_bytes())
        if kept["edition"] == _edition():
            return [[Rates(*map(float, rates)) for rates in hour] for hour in kept["rates"]]
    return None


def _look_up(model: str, address: str, tier: str) -> Schedule:
    import genai_prices

    service, name = ("google", model) if is_gemini(model) else model.split(":", 1)
    # Behind `openai:` there may be any service, and behind a gateway the model's own maker.
    places: list[dict[str, Any]] = [{"provider_api_url": address}, {"provider_id": service}]
    if service in ("openai", "litellm") and address:
        places.append({})
    now, context = datetime.now(UTC), {"service_tier": tier} if tier else None
    for place in places:
        with suppress(LookupError):
            found = genai_prices.calc_price(
                genai_prices.Usage(), name.removeprefix("models/"), **place
            )
            prices = (found.model.get_prices(now.replace(hour=h), context) for h in range(24))
            return [_tiers(each) for each in prices]
    return []


def _tiers(price: Any) -> list[Rates]:
    def listed(*units: str) -> Any:
        found = (getattr(price, f"{unit}_mtok", None) for unit in units)
        return next((each for each in found if each is not None), 0)

    # What a model that draws pictures puts out is mostly pictures.
    units = [
        listed("input"),
        listed("cache_read", "input"),
        listed("input_audio", "input"),
        listed("output_image", "output"),
    ]
    starts = {-1, *(tier.start for unit in units for tier in getattr(unit, "tiers", ()))}
    return [Rates(start, *(_rate(unit, start) for unit in units)) for start in sorted(starts)]


def _rate(unit: Any, above: int) -> float:
    reached = [tier.price for tier in getattr(unit, "tiers", ()) if tier.start <= above]
    return float(reached[-1] if reached else getattr(unit, "base", unit))
