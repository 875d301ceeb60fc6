"""Getting a model when a prompt needs one: the user's choice, its check, and any download."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from ...display import Progress
from ...errors import AgentError, UsageError
from ...jupyter import colab
from ...jupyter.frontend import front_end
from ...models import keys
from ...models.folder_key import FolderKey
from ...models.providers.known_services import service_of
from ...models.service import is_local
from ...remedies import CheckAddress, CheckKey, Remedy, UseCommand, for_notebooks
from ...settings import SETTINGS, Settings
from ...system.interrupts import interruption
from ..running_agent import RunningAgent
from .checking import check, is_at_typed_address
from .choices import Cancelled, Choice, Feedback, menu_for
from .dialog import Dialog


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
        remembered = keys.recall(self._running.runtime.folder)
        menu = menu_for(self._services, self._settings, remembered.model)
        feedback: Feedback | None = Feedback()
        choice = None
        while feedback and (choice := self._dialog.choose(menu, feedback, choice)):
            try:
                feedback = self._take(choice)
            except Cancelled:
                return
            except AgentError as error:
                worded = error.worded(partial(_for_the_card, choice))
                feedback = Feedback(self._running.runtime.secrets.redact(worded))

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

    def _take(self, choice: Choice) -> Feedback | None:
        """None once the choice is in force."""
        if choice.kind == "local":
            name = choice.model.removeprefix("local:")
            model = "local" if name in ("", "local") else f"local:{name}"
            if not self.agree_to_download(model):
                return Feedback()
            self._use(choice, {"model": model}, "")
            return None
        checking = check(choice, self._services, self._settings)
        checked = self._running.background.wait(self._dialog.unless_cancelled(checking))
        if isinstance(checked, Feedback):
            return checked
        self._running.runtime.disclosure(checked.provider)  # the card has said it
        self._use(choice, checked.settings, checked.provider.address)
        return None

    def _use(self, choice: Choice, chosen: dict[str, str], address: str) -> None:
        model, given = chosen["model"], {}
        if key := choice.key or self._services.keys.get(address):
            given[address] = key
        if choice.remember:
            store = self._running.runtime.folder
            known = keys.recall(store).keys | given
            keys.remember(store, keys.Remembered(model, chosen.get("openai_base_url", ""), known))
        self._services.keys.update(given)
        self._settings.update(chosen, keys.ORIGIN)
        where = f" at {address}" if address else ""
        kept = "from now on" if choice.remember else "for this kernel"
        self._dialog.close(f"Using {model}{where} {kept}. Change it with %agent setup.")


def _megabytes(size: int) -> int:
    return -(-size // 10**6)


def _for_the_card(choice: Choice, remedy: Remedy) -> str:
    """What was typed in the card's boxes is mended there, and not in a variable or by a command."""
    match remedy:
        case CheckKey():
            return "check the key"
        case CheckAddress() if is_at_typed_address(choice):
            return "check the address"
        case UseCommand(name="models"):
            return "leave the model empty to list them"
        case UseCommand(purpose, "model"):
            return purpose
        case UseCommand(name="setup"):
            return ""
    return for_notebooks(remedy)
