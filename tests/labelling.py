"""A scripted model's part in `agent.map`: it answers each row by a function, alone or in a pack."""

import json
import re


def packed(request):
    """The items of a request by id. Empty if it asks about one row."""
    return {
        int(id): json.loads(item)
        for id, item in re.findall(r'^(\d{3}): (["{].*)$', request.prompts[0], re.MULTILINE)
    }


def labeller(label):
    """`label` gets a packed item, or the last word of a question about one row."""

    def respond(request):
        wants_object = 'only JSON: {"value"' in request.prompt or request.wire != "gemini"
        if items := packed(request):
            value = [{"id": id, "answer": label(item)} for id, item in items.items()]
        else:
            value = label(request.prompts[0].partition("\n")[0].split()[-1])
        return json.dumps({"value": value} if wants_object else value, separators=(",", ":"))

    return respond
