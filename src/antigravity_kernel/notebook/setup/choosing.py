"""Getting a model when a prompt needs one: the user's choice, its check, and any download."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from ...display import Progress
from ...errors import AgentError, SetupError, UsageError
from ...jupyter import colab
from ...jupyter.frontend import front_end
from ...models import keys
from ...models.connection_check import check_answer, offered
from ...models.folder_key import FolderKey
from ...models.providers.known_services import service_of
from ...models.service import is_gemini, is_local
from ...models.wire import Provider
from ...remedies import CheckAddress, CheckKey, Remedy, UseCommand, for_notebooks
from ...settings import DEFAULT_MODEL, SETTINGS, Settings
from ...system.interrupts import interruption
from ..running_agent import RunningAgent
from .choices import Choice, key_offer, usual_offers
from .dialog import Dialog

_MOST_LISTED = 12


def ensure_model(
    running: RunningAgent, shell: Any, settings: Settings, replays: Callable[[], bool]
) -> None:
    """Before a turn, ask for what the model lacks, unless the turn `replays` and needs none.

    If nobody can answer or the user declines, the turn's own error names what is missing.
    """
    if settings.replay == "only":
        return
    services, found = running.runtime.services, _key_to_offer(running, shell, settings)
    if shell is None or not (found or services.lacks(settings)):
        return
    front = front_end(shell)
    if front.headless or replays() or _took_colab_secret(running, settings) or not front.keyboard:
        return
    if found:
        with _setup(running, shell) as setup:
            setup.offer(found)
        if not services.lacks(settings):
            return
    if is_local(settings.model):
        with _setup(running, shell) as setup:
            setup.agree_to_download(settings.model)
    elif settings.model == running.agent.settings.model:  # not one that was named for one call
        choose_model(running, shell)


def choose_model(running: RunningAgent, shell: Any) -> None:
    """Show the card until a choice works, or the user cancels."""
    with _setup(running, shell) as setup:
        setup.choose()


def forget(running: RunningAgent) -> None:
    keys.forget(running.runtime.folder)
    running.runtime.services.forget_keys()
    settings = running.agent.settings
    for name in ("model", "openai_base_url"):
        if settings.origin(name) == keys.ORIGIN:
            settings.unset(name)
        if settings.origin(name) == keys.ORIGIN:  # it was read from the file at the start
            settings.update({name: SETTINGS[name].default}, "default")


def _took_colab_secret(running: RunningAgent, settings: Settings) -> bool:
    services = running.runtime.services
    if is_local(settings.model) or not services.lacks(settings):
        return False
    if secret := colab.first_secret(service_of(settings.model).key_variables):
        services.use_host_key(settings, *secret)
    return secret is not None


def _key_to_offer(running: RunningAgent, shell: Any, settings: Settings) -> FolderKey | None:
    services = running.runtime.services
    try:
        return services.look_for_key(running.agent.workspace.root, settings)
    except UsageError as error:  # the file cannot be read, which matters only if a key is missing
        if shell is not None and services.lacks(settings):
            Dialog(shell).close(f"No key was looked for in the folder. {error}")
        return None


@contextmanager
def _setup(running: RunningAgent, shell: Any) -> Iterator["_Setup"]:
    try:
        with closing(Dialog(shell)) as dialog:
            yield _Setup(running, shell, dialog)
    except KeyboardInterrupt:
        raise interruption() from None


class _Setup:
    def __init__(self, running: RunningAgent, shell: Any, dialog: Dialog) -> None:
        self._running, self._shell, self._dialog = running, shell, dialog
        self._services, self._settings = running.runtime.services, running.agent.settings

    def choose(self) -> None:
        problem, model = "", self._settings.model
        offers = usual_offers(self._services.address(DEFAULT_MODEL, self._settings))
        own_server = model.startswith("openai:") and not self._services.lacks(self._settings)
        address = self._services.address(model, self._settings)
        if address and not (is_gemini(model) or own_server):
            offers["service"] = key_offer(service_of(model).title, address)
        while choice := self._dialog.choose(offers, problem):
            try:
                if self._take(choice):
                    return
                problem = ""
            except AgentError as error:
                worded = error.worded(partial(_for_the_card, choice))
                problem = self._running.runtime.secrets.redact(worded)

    def offer(self, found: FolderKey) -> None:
        detail = f"It is sent only to {found.address}, and your answer is remembered."
        if found.ignored:
            detail += f" The file's {found.ignored} is not used: a folder never sets an address."
        question = f"Use the {found.variable} in {found.path}?"
        allowed = self._dialog.confirm(question, detail, "Allow", "Deny")
        if allowed is not None:
            self._services.answer_for(found, allowed)
        if allowed:
            self._dialog.close(f"Using the {found.variable} in {found.path.name}.")

    def agree_to_download(self, model: str) -> bool:
        """True once the model is on this machine."""
        from ...models.local import fetch, needed

        if (download := needed(model, self._services.folder)) is None:
            return True
        detail = f"It is kept in {download.path.parent}."
        if download.received:
            detail += f" {download.received / download.size:.0%} is here already."
        if not self._dialog.confirm(f"Download {download}?", detail, "Download", "Cancel"):
            return False
        self._dialog.close(f"Downloading {download}.")
        with Progress(self._shell, f"{download.file}, in MB", _megabytes(download.size)) as bar:
            fetch(download, lambda done, _: bar.update(_megabytes(done)))
        return True

    def _take(self, choice: Choice) -> bool:
        candidate, given, where = Settings(self._settings), {}, ""
        if choice.kind == "local":
            name = choice.model.removeprefix("local:")
            candidate.model = "local" if name in ("", "local") else f"local:{name}"
            if not self.agree_to_download(candidate.model):
                return False
        else:
            provider = self._hosted(choice, candidate)
            given, where = {provider.address: choice.key}, f" at {provider.address}"
            self._running.runtime.disclosure(provider)  # the card has said it
        server = candidate.openai_base_url if choice.kind == "server" else ""
        if choice.remember:
            store = self._running.runtime.folder
            known = keys.recall(store).keys | given
            keys.remember(store, keys.Remembered(candidate.model, server, known))
        self._services.keys.update(given)
        chosen = {"model": candidate.model} | ({"openai_base_url": server} if server else {})
        self._settings.update(chosen, keys.ORIGIN)
        kept = "from now on" if choice.remember else "for this kernel"
        self._dialog.close(f"Using {candidate.model}{where} {kept}. Change it with %agent setup.")
        return True

    def _hosted(self, choice: Choice, candidate: Settings) -> Provider:
        """Put the choice in `candidate`, and see that its server takes it."""
        if not (choice.key.isascii() and choice.key.isprintable()) or " " in choice.key:
            raise UsageError("That holds characters that no key has. Copy the key alone.")
        wait = self._running.background.wait
        if choice.kind != "server" and not choice.key:
            raise UsageError("Paste a key first.")
        if choice.kind == "gemini":
            candidate.model = candidate.model if is_gemini(candidate.model) else DEFAULT_MODEL
            provider = self._services.with_key(candidate, choice.key)
            wait(offered(provider))  # a free key has few requests a day, so none is spent here
            return provider
        if choice.kind == "server":
            self._choose_on_server(choice, candidate)
        provider = self._services.with_key(candidate, choice.key)
        wait(check_answer(provider))  # some servers list their models whatever the key
        return provider

    def _choose_on_server(self, choice: Choice, candidate: Settings) -> None:
        if not choice.server:
            raise UsageError("Give the server's address, such as http://localhost:11434/v1.")
        candidate.openai_base_url = choice.server
        candidate.model = f"openai:{choice.model.removeprefix('openai:') or 'any'}"
        if not choice.model:
            provider = self._services.with_key(candidate, choice.key)
            names = self._running.background.wait(offered(provider))
            if len(names) != 1:
                listed = ", ".join(name.removeprefix("openai:") for name in names[:_MOST_LISTED])
                more = ", …" if len(names) > _MOST_LISTED else ""
                raise SetupError(f"Name a model. The server lists: {listed or 'none'}{more}.")
            candidate.model = names[0]


def _megabytes(size: int) -> int:
    return -(-size // 10**6)


def _for_the_card(choice: Choice, remedy: Remedy) -> str:
    """What was typed in the card's boxes is mended there, and not in a variable or by a command."""
    match remedy:
        case CheckKey():
            return "check the key"
        case CheckAddress() if choice.kind == "server":
            return "check the address"
        case UseCommand(name="models") if choice.kind == "server":
            return "leave the model empty to list them"
        case UseCommand(purpose, "model"):
            return purpose
        case UseCommand(name="setup"):
            return ""
    return for_notebooks(remedy)
