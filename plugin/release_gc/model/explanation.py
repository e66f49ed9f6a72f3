"""The answer to --why."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from release_gc.model.objects import Obj, Ref, ReleaseId
from release_gc.model.plan import Item, Objection


class Ancestor(NamedTuple):
    ref: Ref
    uid: str
    of: Ref  # what names it as an owner
    state: str  # exists, gone or unknown


class Tie(NamedTuple):
    """A sign of whose an object is."""

    release: ReleaseId
    detail: str
    is_firm: bool = True  # a label is not, since anyone may copy it


@dataclass(frozen=True)
class Explanation:
    obj: Obj
    api_version: str
    owners: tuple[Ancestor, ...]  # the nearest first
    ties: tuple[Tie, ...]  # the firm ones first
    item: Item | None  # if the plan has it
    objections: tuple[Objection, ...]  # what holds it, or would if it were a leftover
    release: ReleaseId | None
    status: str  # of that release
    now: float
    command: str = ""
    advice: str = ""  # what the command does, or what to do where there is none
