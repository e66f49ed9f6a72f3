"""What the user has agreed to. Nothing goes, by our hand or by Helm's, unless it is cleared here."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Protocol

from release_gc.execute.run import Run
from release_gc.model import kinds
from release_gc.model.fields import Json
from release_gc.model.objects import Obj
from release_gc.model.plan import Item, Plan, Wave
from release_gc.model.wording import count


class Consent(Protocol):
    @property
    def will_ask(self) -> bool: ...

    def require(self, question: str) -> None:
        """Return if the user agrees, and raise UsageError otherwise."""


class NotApproved(Exception):
    """A bug: something was about to go that no plan lets go, or that the user has not agreed to."""


class Approval:
    def __init__(
        self, run: Run, consent: Consent, show: Callable[[Plan], None], read_whole: Callable[[list[Obj]], list[Json]]
    ) -> None:
        self._run, self._consent, self._show, self._read_whole = run, consent, show, read_whole
        self.will_ask = consent.will_ask
        self.items: dict[str, Item] = {}

    def ask(self, items: list[Item], question: str) -> None:
        """The first question, about a plan that has been shown. An empty one needs no answer."""
        self._agree(items, question)
        self._run.outcome.acted = True

    def ask_about_news(self, plan: Plan) -> bool:
        """What a later look has found. True if the user had to be asked, which may have taken long."""
        news = [item for item in plan.removals if item.obj.uid not in self.items]
        # A new Pod of a Deployment that was agreed to is no news, but new data is.
        asks = any(needs_consent(i) and (i.loses_data or plan.root_of(i).obj.uid not in self.items) for i in news)
        if asks:
            self._run.narrator.say("A second look found more:")
            releases = tuple(each for each in plan.releases if any(item.release == each.id for item in news))
            self._show(replace(plan, items=tuple(news), missing=(), releases=releases))
        if news:
            self._agree(news, self.question("Also remove", news) if asks else "")
        return asks and self.will_ask

    def question(self, verb: str, items: list[Item]) -> str:
        amount = count(sum(map(needs_consent, items)), "object")
        return f"{data_warning(items)}{verb} {amount}{'' if self._run.backup.enabled else ' with no backup'}?"

    def clear(self, items: Iterable[Item]) -> None:
        """Call just before these go: each has to be free and agreed to, and is saved as it was last judged."""
        going = list(items)
        for item in going:
            if not item.goes or item.obj.uid not in self.items:
                raise NotApproved(item.obj.ref)
        self._back_up(going)

    def save(self, objects: list[Obj]) -> None:
        if objects and self._run.backup.enabled:
            self._run.backup.add(self._read_whole(objects))

    def _agree(self, items: list[Item], question: str) -> None:
        if question:
            self._consent.require(question)
        self._back_up(items)
        self.items.update((item.obj.uid, item) for item in items)

    def _back_up(self, items: list[Item]) -> None:
        self._run.backup.releases.update(release for item in items for release in item.releases)
        self.save([item.obj for item in items if not self._is_saved(item)])

    def _is_saved(self, item: Item) -> bool:
        """The first copy is the better one of a record, which says "deployed", and of what is half way out."""
        version = self._run.backup.saved_version(item.obj)
        return version == item.obj.version or bool(version and (item.wave >= Wave.OLD_HISTORY or item.obj.deleted))


def needs_consent(item: Item) -> bool:
    """A memory is release-gc's own, and goes only once it is spent."""
    return item.wave is not Wave.MEMORY


def data_warning(items: list[Item]) -> str:
    data = sum(item.obj.kind in kinds.STORED_DATA for item in items)
    return f"The data of {data} of them goes too, and no backup can bring it back. " if data else ""
