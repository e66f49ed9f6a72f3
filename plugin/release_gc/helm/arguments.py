"""The user's chart and arguments for `helm upgrade`, as far as they bear on what Helm deletes."""

from __future__ import annotations

from typing import NamedTuple

from release_gc.helm.given_values import without_credentials

_FALSE = ("0", "f", "false")


class Arguments(NamedTuple):
    chart: str
    words: tuple[str, ...] = ()

    @property
    def shown_chart(self) -> str:
        return without_credentials(self.chart)

    def given(self, *switches: str) -> str:
        """The first of these switches that is on, or nothing. The last mention of one counts."""
        states = {flag: value.lower() not in _FALSE for flag, _, value in (word.partition("=") for word in self.words)}
        return next((flag for flag in switches if states.get(flag)), "")

    def value(self, flag: str) -> str:
        found = ""
        for word, following in zip(self.words, (*self.words[1:], "")):
            name, has_value, value = word.partition("=")
            if name == flag:
                found = value if has_value else following
        return found
