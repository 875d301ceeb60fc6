"""The tool by which the agent asks the user."""

from ..core.host import Question
from ..core.tools import Action, Tool, ToolAccess
from ..errors import UsageError
from ..models.wire import Json
from ..values.content import Content

MAX_QUESTIONS, MAX_OPTIONS = 10, 30
_NOBODY = "Nobody is there to answer."

_QUESTION = {
    "type": "object",
    "properties": {
        "question": {"type": "string"},
        "options": {"type": "array", "items": {"type": "string"}},
        "is_multi_select": {"type": "boolean"},
    },
    "required": ["question"],
}


class AskQuestion(Tool):
    name = "ask_question"
    description = (
        "Ask the user to choose, when you cannot go on without. They can always type an answer of "
        "their own, so offer no 'other'. Put the option that you recommend first."
    )
    read_only = interactive = True

    def __init__(self) -> None:
        listed = {"questions": {"type": "array", "items": _QUESTION}}
        self.schema = {"type": "object", "properties": listed, "required": ["questions"]}

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        text = [question.text for question in self._questions(arguments)]
        return Action(arguments, " ".join(text), "\n".join(text), title="Let the agent ask this?")

    async def run(self, action: Action, access: ToolAccess) -> Content:
        questions = self._questions(action.arguments)
        answers = await access.ask_user(questions)
        if answers is None:
            return Content(f"{_NOBODY} Make a sensible choice and say which.", for_user=_NOBODY)
        pairs = zip(questions, answers, strict=True)
        return Content("\n".join(f"{q.text} {'; '.join(a) or '(skipped)'}" for q, a in pairs))

    def _questions(self, arguments: Json) -> list[Question]:
        questions = []
        for each in arguments["questions"]:
            if not isinstance(each, dict):
                raise UsageError("Each question must be an object with `question` and `options`.")
            asked = self.check(each, _QUESTION)
            options = tuple(dict.fromkeys(map(str, asked.get("options", ()))))
            questions.append(
                Question(asked["question"], options, bool(asked.get("is_multi_select")))
            )
        if not 0 < len(questions) <= MAX_QUESTIONS or any(
            len(q.options) > MAX_OPTIONS for q in questions
        ):
            raise UsageError(
                f"Ask 1 to {MAX_QUESTIONS} questions, with {MAX_OPTIONS} options at most."
            )
        return questions
