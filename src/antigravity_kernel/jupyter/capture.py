"""The one output capture: it hears what code prints and displays."""

import io
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..system.output_text import OutputText
from ..values.content import Media
from .child_output import DescriptorOutput, ForkedOutput
from .display_handles import DisplayHandles
from .output_channel import MARK, WIDGET_VIEW, in_output_widget

if TYPE_CHECKING:
    from ..values.displays.bundles import Shown

Function = Callable[..., Any]
_KEPT_FIGURES = 4
_BATCH = 4096  # writes, which are tidied together because that is far cheaper than one by one


class Capture:
    """Within `with`, output reaches the page as usual. Within `hidden`, it does not.

    With `withholds_prints`, displays reach the page and printed text does not.
    Captures nest, and only the innermost hears what goes to the page.
    """

    _active: ClassVar[list["Capture"]] = []
    _forked: ClassVar[ForkedOutput] = ForkedOutput()

    def __init__(
        self, shell: Any, everything: bool = False, kept_chars: int = 80_000, kept_images: int = 50
    ) -> None:
        """With `everything`, also images, stderr, and what other threads and processes print."""
        self.images: tuple[Media, ...] = ()
        self.figures: tuple[Shown, ...] = ()  # in place of images, and drawn only if asked for
        self.withholds_prints = False  # only with `everything`
        self._shell, self._everything = shell, everything
        self._kept_chars, self._kept_images = kept_chars, kept_images
        self._text = OutputText(kept_chars // 2)
        self._handles = DisplayHandles()
        self._batch: list[object] = []
        self._thread = self._heard_thread = 0  # the latter only while it is the innermost
        self._lock = threading.RLock()
        self._exits = ExitStack()
        self._descriptors: list[DescriptorOutput] = []
        self._stand_ins: tuple[_Stream, _Stream, Any] | None = None

    def __enter__(self) -> Self:
        if self._everything:
            if not any(each._everything for each in self._active):
                self._forked.discard()
            for name in ("stdout", "stderr"):
                self._wrap(getattr(sys, name), "write", partial(self._hear_everyone, name))
        else:
            self._wrap(sys.stdout, "write", self._hear_this_thread)
        self._wrap(self._shell.display_pub, "publish", self._hear_displays)
        self._wrap(self._shell.displayhook, "write_format_data", self._hear_displays)
        self._thread = threading.get_ident()
        self._active.append(self)
        self._hand_over()
        self._tell_children()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            while self._descriptors:
                self._descriptors.pop().catch_up()
            self._catch_up()
            with suppress(Exception):  # odd output is no reason to fail the user's code
                self._handles.settle(self._take_in)
        finally:
            with suppress(ValueError):  # an interrupt may have cut an earlier exit short
                self._active.remove(self)
            self._heard_thread = 0
            self._hand_over()
            self._tell_children()
            self._exits.close()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """For code that runs while no cell does, and so has no place on the page."""
        # They last, because a capture further in may be listening to them.
        self._stand_ins = self._stand_ins or (_Stream(self), _Stream(self), _publisher(self))
        out, err, publisher = self._stand_ins
        original, self._shell.display_pub = self._shell.display_pub, publisher
        try:
            with redirect_stdout(out), redirect_stderr(err):
                yield
        finally:
            self._shell.display_pub = original

    @property
    def text(self) -> str:
        with self._lock:
            self._catch_up()
            return self._handles.filled_in(str(self._text))

    @property
    def text_with_bars(self) -> str:
        with self._lock:
            return f"{self.text}\n{self._text.bars}".strip("\n")

    def write(self, text: str, source: object = "stdout") -> None:
        with self._lock:
            self._catch_up()
            self._text.add(source, text)

    def add_display(self, data: Any = None, metadata: Any = None, *_: object, **rest: Any) -> None:
        if MARK in (metadata or {}):
            return
        handle = (rest.get("transient") or {}).get("display_id")
        text = self._handles.note(handle, data) if handle else self._take_in(data)
        if text:
            self.write(f"{text}\n")

    def clear(self) -> None:
        self._text, self.images = OutputText(self._kept_chars // 2), ()

    def _take_in(self, data: Any) -> str:
        """Keeps a display's picture, and gives its text."""
        text = data.get("text/plain")
        if data.keys() != {"text/plain"}:
            from ..values.displays.bundles import read_bundle

            shown = read_bundle(data)
            # The user changes a widget after its cell has run, so how it began tells nothing.
            text = shown.text if self._everything or WIDGET_VIEW not in data else ""
            if not self._everything and shown.draw:
                self.figures = (*self.figures, shown)[-_KEPT_FIGURES:]
            elif picture := shown.picture():
                self.images = (*self.images, picture)[-self._kept_images :]
        return str(text or "")

    def _catch_up(self) -> None:
        if self._forked.in_child:  # where the lock may be held for ever, and nobody reads
            self._batch.clear()
            return
        with self._lock:
            if batch := self._batch[:]:
                del self._batch[: len(batch)]
                try:
                    text = "".join(batch)  # type: ignore[arg-type]
                except TypeError:
                    text = "".join(each for each in batch if isinstance(each, str))
                self._text.add("stdout", text)
            if self._everything and self._is_innermost():
                for source, text in self._forked.take():
                    self._text.add(source, text)

    def _hand_over(self) -> None:
        for each in self._active:
            each._heard_thread = each._thread if each is self._active[-1] else 0

    @classmethod
    def _tell_children(cls) -> None:
        cls._forked.withhold(any(each.withholds_prints for each in cls._active))

    def _is_withholding(self) -> bool:
        if self._forked.in_child:  # a pool's worker may be printing for a later cell by now
            return self.withholds_prints and self._forked.is_withheld
        return self.withholds_prints and self in self._active

    def _is_innermost(self) -> bool:
        return self._heard_thread != 0

    def _wrap(self, owner: Any, name: str, wrapping: Callable[[Function], Function]) -> None:
        self._exits.enter_context(_wrapped(owner, name, wrapping))

    def _hear_this_thread(self, original: Function) -> Function:
        """Every `print` of every cell comes through here, so it only puts the text aside."""
        batch, current_thread = self._batch, threading.get_ident

        def write(text: str) -> Any:
            if current_thread() == self._heard_thread:
                batch.append(text)
                if len(batch) > _BATCH:
                    self._catch_up()
            return original(text)

        return write

    def _hear_everyone(self, name: str, original: Function) -> Function:
        self._descriptors.append(descriptor := DescriptorOutput(name))

        def write(text: str) -> Any:
            if isinstance(text, str) and self._is_innermost():
                if self._forked.in_child:
                    self._forked.leave(name, text)
                else:
                    text = descriptor.pass_on(text, partial(self.write, source=name))
            if isinstance(text, str) and self._is_withholding():
                return len(text)
            return original(text)

        return write

    def _hear_displays(self, original: Function) -> Function:
        def publish(*arguments: Any, **keywords: Any) -> Any:
            result = original(*arguments, **keywords)
            heard = self._everything or threading.get_ident() == self._thread
            if heard and self._is_innermost() and not self._forked.in_child:
                with suppress(Exception):  # odd output is no reason to fail the user's code
                    self.add_display(*arguments, **keywords)
            return result

        return publish

    @classmethod
    def _before_fork(cls) -> None:
        if any(each._everything for each in cls._active):
            cls._forked.prepare()
            cls._tell_children()


_elsewhere = threading.Event()


@contextmanager
def output_elsewhere() -> Iterator[None]:
    """For code whose output goes to another cell than the running one."""
    _elsewhere.set()
    try:
        yield
    finally:
        _elsewhere.clear()


@contextmanager
def before_output(
    publisher: Any, on_output: Callable[[], None], on_clear: Callable[[], None]
) -> Iterator[None]:
    """Call back just before code other than ours adds to the cell's output, or clears it."""
    listening = True

    def announcing(announce: Callable[..., None], original: Function) -> Function:
        def wrapper(*arguments: Any, **options: Any) -> Any:
            # The wrapper can outlive this block, in a forked child or in code that kept it.
            if listening and not (Capture._forked.in_child or _elsewhere.is_set()):
                announce(*arguments, **options)
            return original(*arguments, **options)

        return wrapper

    def written(text: object = "") -> None:
        if text:
            on_output()

    def published(data: Any = None, metadata: Any = None, *_: Any, **options: Any) -> None:
        if not options.get("update") and MARK not in (metadata or {}):
            on_output()

    def cleared(*_: Any, **__: Any) -> None:
        if not in_output_widget():
            on_clear()

    with (
        _wrapped(sys.stdout, "write", partial(announcing, written)),
        _wrapped(sys.stderr, "write", partial(announcing, written)),
        _wrapped(publisher, "publish", partial(announcing, published)),
        _wrapped(publisher, "clear_output", partial(announcing, cleared)),
    ):
        try:
            yield
        finally:
            listening = False


@contextmanager
def _wrapped(owner: Any, name: str, wrapping: Callable[[Function], Function]) -> Iterator[None]:
    """Shadow a method of one object. An object that does not allow that is left alone."""
    if not (hasattr(owner, "__dict__") and hasattr(owner, name)):
        yield
        return
    original, shadowed = getattr(owner, name), name in vars(owner)
    wrapper = wrapping(original)
    try:
        vars(owner)[name] = wrapper
        yield
    finally:
        # IPython wraps the streams too, and may already have put back its own original.
        if vars(owner).get(name) is wrapper:
            if shadowed:
                vars(owner)[name] = original
            else:
                del vars(owner)[name]


class _Stream(io.TextIOBase):
    def __init__(self, capture: Capture) -> None:
        self._capture = capture

    def write(self, text: str) -> int:
        self._capture.write(text, source=self)
        return len(text)


def _publisher(capture: Capture) -> Any:
    from IPython.core.displaypub import DisplayPublisher  # a plain script never gets here

    def publish(data: Any, *_: Any, **__: Any) -> None:
        """A picture stands for itself here, because the user sees what was captured."""
        capture.add_display({"image/png": data["image/png"]} if "image/png" in data else data)

    publisher = DisplayPublisher()
    vars(publisher).update(publish=publish, clear_output=lambda wait=False: capture.clear())
    return publisher


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=Capture._before_fork,
        after_in_child=lambda: setattr(Capture._forked, "in_child", True),
    )
