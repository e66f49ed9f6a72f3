"""Shell completion, in the protocol that kubectl and Helm share. It never prints an error."""

from __future__ import annotations

import sys
from contextlib import suppress
from dataclasses import replace

from release_gc.cli import flags
from release_gc.model.errors import Refusal
from release_gc.model.plan import CLASSES

_FILES, _NO_FILES = ":0", ":4"
_SECONDS = 2


def main() -> int:
    return complete(sys.argv[1:])


def complete(words: list[str]) -> int:
    *before, word = words or [""]
    flag, prefix = (before[-1] if before else ""), ""
    if word.startswith("--") and "=" in word:
        flag, _, word = word.partition("=")
    elif "metavar" in flags.SPELLINGS.get(flag, {}):
        before = before[:-1]
    else:
        flag = ""
    if flag == "--include":
        prefix = word[: word.rfind(",") + 1]
    candidates = (prefix + each for each in _candidates(flag, word, before))
    takes_file = flags.SPELLINGS.get(flag, {}).get("metavar") in ("FILE", "CHART")
    print(*sorted(each for each in candidates if each.startswith(word)), _FILES if takes_file else _NO_FILES, sep="\n")
    return 0


def _candidates(flag: str, word: str, before: list[str]) -> list[str]:
    if flag == "--include":
        return [*CLASSES, "all"]
    if flag in ("-o", "--output"):
        return list(flags.FORMATS)
    if not flag and word.startswith("-"):
        return [name for name in flags.SPELLINGS if name.startswith("--") and not name.startswith("--kube-")]
    with suppress(Refusal, SystemExit):
        if flag in ("", "-n", "--namespace"):
            return [name for name in _from_cluster(before, namespaces=bool(flag)) if name not in before]
    return []


def _from_cluster(before: list[str], namespaces: bool) -> set[str]:
    from release_gc.cli.settings import read_connection
    from release_gc.helm.records import DRIVERS, RECORD_SELECTOR, record_name
    from release_gc.kube.api import Api
    from release_gc.kube.client import Client
    from release_gc.kube.kubeconfig import load_connection
    from release_gc.model.kinds import NAMESPACE

    program = flags.program_name()
    typed = flags.parse(program, [word for word in before if word not in ("-h", "--help", "--version")])
    connection = load_connection(replace(read_connection(program, typed), request_timeout=_SECONDS))
    api = Api(Client(connection, lambda message: None))
    if namespaces:
        return {obj.name for obj in api.index(NAMESPACE)}
    where = "" if typed.all_namespaces else typed.namespace or connection.namespace
    records = (record_name(obj.ref) for kind in DRIVERS for obj in api.index(kind, where, RECORD_SELECTOR))
    return {record[0] for record in records if record}
