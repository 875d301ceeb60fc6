"""What a `map` will take in requests, tokens and money."""

import asyncio
import json
from dataclasses import dataclass

from ...models.prices import as_money
from ...models.wire import Json, Usage
from ...system.words import counted
from .forms import usual_form
from .packs import pack_parameters
from .plan import Plan
from .token_counts import answer_tokens, tokens_in

_AROUND_A_REQUEST = 14  # tokens, for its roles and other framing
_AROUND_AN_ANSWER = 6  # in a pack, for its id


@dataclass(frozen=True)
class Estimate:
    """What `agent.map(..., estimate=True)` returns. The tokens and the money are rough."""

    rows: int
    to_ask: int  # the distinct rows that are not blank and have no answer yet
    requests: int
    input_tokens: int
    output_tokens: int
    dollars: float | None  # None if the model's price is not known

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Estimate") -> "Estimate":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        sums = [None if None in pair else sum(pair) for pair in pairs]
        return Estimate(*sums)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        price = "no known price" if self.dollars is None else f"about {as_money(self.dollars)}"
        return (
            f"<Estimate: {self.to_ask:,} of {counted(self.rows, 'row')} to ask, in "
            f"{counted(self.requests, 'request')}, about {self.tokens:,} tokens, {price}>"
        )


async def estimated(plan: Plan, output_per_row: float | None = None) -> Estimate:
    """`output_per_row` is what a trial of the same question took, its thinking included."""
    questioner, settings = plan.questioner, plan.questioner.settings
    runtime, schema = questioner.agent.runtime, questioner.result and questioner.result.schema
    address = runtime.services.address(settings.model, settings)
    tariff = runtime.pipeline.prices.tariff(settings.model, address, settings.service_tier)
    await tariff.loaded()
    alone = _framing(plan, schema or None, "")
    packed = _framing(plan, pack_parameters(schema or None), plan.packer.task)
    each_answer = answer_tokens(schema or None)
    requests = to_ask = read = written = 0
    dollars = 0.0
    for numbers, tokens in plan.requests():
        if numbers[0] in plan.saved:
            continue
        is_pack = len(numbers) > 1
        output = output_per_row or each_answer + (_AROUND_AN_ANSWER if is_pack else 0)
        usage = Usage(tokens + (packed if is_pack else alone), round(output * len(numbers)))
        requests, to_ask = requests + 1, to_ask + len(numbers)
        read, written = read + usage.input, written + usage.output
        dollars += tariff.dollars(usage)
        if not requests % 1000:
            await asyncio.sleep(0)  # the job itself is on this loop
    price = dollars if tariff.known else None
    return Estimate(len(plan.rows), to_ask, requests, read, written, price)


def _framing(plan: Plan, parameters: Json | None, task: str) -> int:
    """The tokens of a request apart from its rows."""
    equipment = plan.questioner.equipment
    texts = [equipment.system, task]
    texts += [json.dumps(t.declare({})) for t in equipment.tools.values() if not t.in_harness]
    if parameters:
        form = usual_form(parameters, equipment.settings.model)
        texts += [json.dumps(form.frame), form.words if form.in_words else ""]
    return _AROUND_A_REQUEST + tokens_in([{"text": text} for text in texts])
