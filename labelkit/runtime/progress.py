"""Progress of long work. The library reports it; only a listener shows it."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")


class Advance(Protocol):
    def __call__(self, steps: int = 1, total: int | None = None) -> None: ...


Listener = Callable[[str, int | None], AbstractContextManager[Advance]]


@contextmanager
def _unheard(description: str, total: int | None) -> Iterator[Advance]:
    yield lambda steps=1, total=None: None


_listener: ContextVar[Listener] = ContextVar("listener", default=_unheard)


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """A piece of long work. Call what it yields as steps are done."""
    return _listener.get()(description, total)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    with task(description, len(items) if isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance()


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw progress bars on standard error for the work inside the `with` block."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )

    @contextmanager
    def draw(description: str, total: int | None) -> Iterator[Advance]:
        bar = bars.add_task(description, total=total)
        try:
            yield lambda steps=1, total=None: bars.update(bar, advance=steps, total=total)
        finally:
            bars.remove_task(bar)

    token = _listener.set(draw)
    try:
        with bars:
            yield
    finally:
        _listener.reset(token)
