"""Ties a field manager to the programs that a workload runs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache

from release_gc.model.fields import Json, text, texts
from release_gc.model.kinds import Kind
from release_gc.plan.facts.specs import containers
from release_gc.plan.facts.writers import Writer, writer_named

Words = tuple[str, ...]

# Half of all operators are called one of these.
_COMMON_WORDS = frozenset(("agent", "app", "controller", "main", "manager", "operator", "server", "webhook"))
_SCRIPT_FLAG = re.compile(r"-[a-z]*c[a-z]*")
_NEXT_COMMAND = re.compile(r"\n|;|&&?|\|\|?|\$\(|`")
_BEFORE_A_COMMAND = re.compile(r"exec|if|then|else|elif|do|while|until|nohup|dumb-init|[!{(]|-.*|\w+=.*")
_SHELL_WORDS = re.compile(
    r"awk|break|case|cat|cd|chmod|chown|cp|cut|date|done|echo|esac|eval|exit|export|false|fi|for|grep|kill|ln|local"
    r"|ls|mkdir|mv|printf|read|return|rm|sed|set|sleep|source|tail|tee|test|touch|tr|trap|true|unset|wait|EOF"
)


class Fit(IntEnum):
    NONE = 0
    COMMON = 1  # they share no more than a common word
    AFFIX = 2
    EXACT = 3


def program_names(kind: Kind, body: Json) -> set[str]:
    """Images, commands, and the commands of shell scripts; never a general client such as kubectl."""
    names = []
    for container in containers(kind, body):
        names.append(text(container, "image").partition("@")[0].rpartition("/")[2].partition(":")[0])
        command, arguments = texts(container, "command"), texts(container, "args")
        started = [*command[:1], *(argument for argument in arguments[:1] if argument[:1] == "/")]
        argv = [*command, *arguments]
        scripts = (script for flag, script in zip(argv[1:], argv[2:]) if _SCRIPT_FLAG.fullmatch(flag))
        if argv and argv[0].endswith("sh"):
            started += [name for script in scripts for name in _commands(script)]
        names += [path.rpartition("/")[2] for path in started]
    return set(filter(words_of, names))


def programs_of(kind: Kind, body: Json) -> set[Words]:
    return set(map(words_of, program_names(kind, body)))


def fit(manager: str, programs: Iterable[Words]) -> Fit:
    ours = words_of(manager.removesuffix("-leader-election"))  # client-go's addition to a user agent
    return max((_compare(ours, program) for program in programs if ours), default=Fit.NONE)


@lru_cache(maxsize=4096)
def words_of(name: str) -> Words:
    if writer_named(name) is not Writer.PROGRAM:
        return ()
    return tuple(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name[:256]).lower()))


def _commands(script: str) -> Iterator[str]:
    for line in _NEXT_COMMAND.split(script.replace("\\\n", " ")):
        names = (
            word.strip("\"')").rpartition("/")[2] for word in line.split() if not _BEFORE_A_COMMAND.fullmatch(word)
        )
        name = next((each for each in names if writer_named(each) is not Writer.LIBRARY), "")  # past an interpreter
        if re.fullmatch(r"[A-Za-z][\w.-]*", name) and not _SHELL_WORDS.fullmatch(name):
            yield name


@lru_cache(maxsize=1 << 16)
def _compare(one: Words, other: Words) -> Fit:
    short, long = sorted((one, other), key=lambda words: len("".join(words)))
    ends = {"".join(part) for cut in range(len(long)) for part in (long[:cut], long[cut:])}
    if "".join(short) not in ends:
        return Fit.NONE
    if "".join(short) == "".join(long):
        return Fit.EXACT
    return Fit.COMMON if set(short) <= _COMMON_WORDS else Fit.AFFIX
