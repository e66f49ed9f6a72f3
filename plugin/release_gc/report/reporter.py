"""Decides what is printed when, for each -o."""

from __future__ import annotations

from collections.abc import Callable

from release_gc.model.explanation import Explanation
from release_gc.model.outcome import Outcome
from release_gc.model.plan import Item, Plan
from release_gc.model.settings import Settings
from release_gc.model.wording import printable, some
from release_gc.report.backups import backups_table
from release_gc.report.console import Console, Style
from release_gc.report.document import as_text
from release_gc.report.ending import what_happened, what_next
from release_gc.report.explanation import explanation_lines
from release_gc.report.overview import overview
from release_gc.report.table import changes_table

_FOR_PEOPLE = ("table", "wide", "tree")
_MOST_FAILURES = 20


class Reporter:
    def __init__(self, settings: Settings, console: Console, outcome: Outcome) -> None:
        self._settings, self._console, self._outcome = settings, console, outcome

    def show_plan(self, plan: Plan, namespace: str, will_ask: bool) -> None:
        self._show(lambda style: overview(plan, self._settings, self._outcome.context, namespace, style), will_ask)
        self._warnings(plan)

    def show_explanation(self, answer: Explanation) -> None:
        wide = self._settings.output == "wide"
        self._show(lambda style: explanation_lines(answer, self._outcome.context, style, wide), will_ask=False)

    def show_changes(self, heading: str, will_ask: bool) -> None:
        title = printable(f"{heading}, context {self._outcome.context}")
        changes, wide = self._outcome.changes, self._settings.output == "wide"
        self._show(lambda style: [style.paint(title, "bold"), *changes_table(changes, style, wide)], will_ask)

    def show_backups(self, folder: str) -> None:
        entries, wide = self._outcome.backups or [], self._settings.output == "wide"
        self._show(lambda style: backups_table(entries, folder, style, wide), will_ask=False)
        if self._settings.output == "name":
            self._console.result(printable(entry.path) for entry in entries)

    def finish(self) -> None:
        """The last word, also after an error or an interrupt."""
        outcome, console, settings = self._outcome, self._console, self._settings
        if settings.output in ("json", "yaml"):
            console.result([as_text(outcome, settings.output, settings.command)])
        if settings.output == "name":
            console.result(self._names())
        self._warnings(outcome.plan)
        for entry in (entry for entry in outcome.backups or () if entry.problem):
            console.warn(entry.problem)
        for line in what_happened(outcome):
            console.say(line)
        failures = outcome.all_failures
        for problem in failures[:_MOST_FAILURES]:
            console.error(str(problem))
        if len(failures) > _MOST_FAILURES:
            console.error(f"and {len(failures) - _MOST_FAILURES} more failures, which -o json lists")
        for line in what_next(outcome, settings.only_looks):
            console.say(line)

    def _show(self, render: Callable[[Style], list[str]], will_ask: bool) -> None:
        if self._settings.output in _FOR_PEOPLE:
            self._console.result(render(self._console.out))
        # Nobody should be asked about a plan that went into a file or is yet to be printed.
        if will_ask and (self._settings.output not in _FOR_PEOPLE or not self._console.out_is_terminal):
            self._console.aside(render(self._console.err))

    def _warnings(self, plan: Plan) -> None:
        for problem in plan.unknown[:_MOST_FAILURES]:
            self._console.warn(f"could not read {problem}")
        if len(plan.unknown) > _MOST_FAILURES:
            self._console.warn(f"could not read {len(plan.unknown) - _MOST_FAILURES} more, which -o json lists")
        for remark in plan.remarks:
            self._console.warn(remark)

    def _names(self) -> list[str]:
        outcome = self._outcome
        chosen = [i for i in outcome.plan.removals if not outcome.acted or outcome.results.get(i.obj.uid) == "removed"]
        places = {item.obj.namespace for item in chosen} - {""}
        homes = {item.release.namespace for item in chosen if item.release}
        if places and len(places | homes) > 1:  # kubectl would take each name for one in its own -n
            self._console.warn(f"-o name shows no namespaces, and these are in {some(sorted(places))}; see -o json")
        for item in chosen:
            if item.doubt:
                self._console.warn(f"{item.obj.ref} is only likely: {item.doubt}")
            if item.loses_data:
                self._console.warn(f"the data of {item.obj.ref} goes with it")
        for point in outcome.plan.unjudged:
            self._console.warn(f"not judged: {point}")
        return [printable(f"{item.obj.kind.name.lower()}{_group(item)}/{item.obj.name}") for item in chosen]


def _group(item: Item) -> str:
    return f".{item.obj.kind.group}" if item.obj.kind.group else ""
