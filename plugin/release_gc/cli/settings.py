"""Checks the parsed flags against each other, and turns them into Settings."""

from __future__ import annotations

import math
import re
import shlex
from argparse import Namespace

from release_gc.cli import under_helm
from release_gc.cli.flags import FORMATS
from release_gc.model.errors import UsageError
from release_gc.model.plan import CLASSES
from release_gc.model.settings import ConnectionFlags, Settings
from release_gc.plan.patterns import Pattern

_NAMESPACE = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
_RELEASE = r"[A-Za-z0-9]([-\w.]{0,251}[A-Za-z0-9])?"
_UNITS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_AMOUNT = r"(\d{1,9}(?:\.\d+)?)(h|ms|m|s)"
_NEEDS = {"keep_history": "uninstall", "no_hooks": "uninstall", "no_helm": "uninstall", "apply": "upgrade"}
_CLEAN_UP_ONLY = ("check", "include", "exclude", "only", "sources", "uninstall", "remove_finalizer", "all_namespaces")
_CLASHES = {
    "restore": (*_CLEAN_UP_ONLY, "upgrade", "names"),
    "upgrade": _CLEAN_UP_ONLY,
    "uninstall": ("all_namespaces",),
}
_NOT_FOR_HELM = re.compile(r"-n.*|--(namespace|kube.*|dry-run|debug)(=.*)?|(-f|--values)=?-|-")


def read_settings(program: str, flags: Namespace) -> Settings:
    _refuse_empty_values(flags)
    if flags.all_namespaces and flags.namespace:
        raise UsageError("-A and -n contradict each other; give one of them")
    if program.startswith("helm"):
        under_helm.refuse_if_arguments_were_lost(flags)
    connection = read_connection(program, flags)
    _check_combinations(flags)
    _check_values(flags)
    return Settings(
        program=program,
        names=tuple(flags.names),
        namespace=flags.namespace or "",
        all_namespaces=flags.all_namespaces,
        dry_run=flags.dry_run,
        check=flags.check,
        yes=flags.yes,
        output=flags.output,
        include=_classes(flags.include, flags.keep_history),
        exclude=tuple(flags.exclude),
        only=tuple(flags.only),
        sources=tuple(flags.sources),
        uninstall=flags.uninstall,
        keep_history=flags.keep_history,
        no_hooks=flags.no_hooks,
        no_helm=flags.no_helm,
        ignore_not_found=flags.ignore_not_found,
        upgrade=flags.upgrade or "",
        apply=tuple(flags.apply),
        helm_args=tuple(flags.helm_args),
        finalizers=tuple(flags.remove_finalizer),
        timeout=parse_duration("--timeout", flags.timeout),
        best_effort=flags.best_effort,
        restore=flags.restore or "",
        no_backup=flags.no_backup,
        debug=flags.debug,
        connection=connection,
        command=_command(program, flags),
    )


def parse_duration(flag: str, value: str) -> float:
    spelled = f"{value}s" if value[-1:].isdigit() and value.replace(".", "").isdigit() else value
    parts = re.findall(_AMOUNT, spelled) if re.fullmatch(f"(?:{_AMOUNT})+", spelled, re.ASCII) else []
    seconds: float = sum(float(amount) * _UNITS[unit] for amount, unit in parts)
    if not 0 < seconds <= 7 * 86400:
        raise UsageError(f'{flag} takes a time above zero, such as 90, 90s, 2m or 1m30s, not "{value}"')
    return seconds


def _spelled(key: str) -> str:
    return {"names": "NAME", "sources": "--from", "as_user": "--as"}.get(key, "--" + key.replace("_", "-"))


def _refuse_empty_values(flags: Namespace) -> None:
    """An unset shell variable must not widen a run, or point it at the default cluster."""
    for key, value in vars(flags).items():
        if key != "helm_args" and (value == "" or (isinstance(value, list) and "" in value)):
            raise UsageError(f"{_spelled(key)} is empty; give it a value, or leave it out")


def _check_combinations(flags: Namespace) -> None:
    for key, needed in _NEEDS.items():
        if getattr(flags, key) and not getattr(flags, needed):
            raise UsageError(f"{_spelled(key)} goes with {_spelled(needed)}")
    for key, others in _CLASHES.items():
        for other in (other for other in others if getattr(flags, key) and getattr(flags, other)):
            raise UsageError(f"{_spelled(key)} cannot be combined with {_spelled(other)}")
    if flags.uninstall and not flags.names:
        raise UsageError("--uninstall needs the NAME of each release to uninstall")
    if (flags.upgrade or flags.sources) and (len(flags.names) != 1 or flags.all_namespaces):
        raise UsageError(f"{'--upgrade' if flags.upgrade else '--from'} needs exactly one NAME, in one namespace")
    if [*flags.sources, *flags.apply].count("-") > 1:
        raise UsageError("standard input (-) can be read only once")
    if flags.helm_args and not flags.upgrade:
        raise UsageError("arguments after -- are Helm's, and go with --upgrade")
    for argument in filter(_NOT_FOR_HELM.fullmatch, flags.helm_args):
        name = argument.partition("=")[0]
        raise UsageError(
            f"{name} cannot follow --: give connection flags and --dry-run before it, and values in a file"
        )


def _check_values(flags: Namespace) -> None:
    if flags.output not in FORMATS:
        raise UsageError(f'-o takes {", ".join(FORMATS)}, not "{flags.output}"')
    if flags.namespace and not re.fullmatch(_NAMESPACE, flags.namespace):
        raise UsageError(f'"{flags.namespace}" cannot be the name of a namespace; check -n')
    for name in flags.names:
        if not re.fullmatch(f"({_NAMESPACE}/)?{_RELEASE}", name, re.ASCII):
            raise UsageError(f'"{name}" is not a release\'s NAME or NAMESPACE/NAME')
    if (flags.upgrade or "").startswith("-"):
        raise UsageError("--upgrade takes a chart: a folder, an archive, REPO/CHART or a URL")
    for pattern in (*flags.exclude, *flags.only):
        Pattern.parse(pattern)


def _classes(values: list[str], keep_history: bool) -> frozenset[str]:
    named = {name.strip() for value in values for name in value.split(",")}
    for name in sorted(named - {*CLASSES, "all"}):
        raise UsageError(f'--include takes {", ".join(CLASSES)} or all, not "{name}"')
    if keep_history and "history" in named:
        raise UsageError("--keep-history and --include history contradict each other; give one of them")
    implied = set(CLASSES) - {"likely", *(["history"] if keep_history else [])} if "all" in named else set()
    return frozenset((named - {"all"}) | implied)


def _number(flag: str, value: str | None) -> float:
    try:
        if math.isfinite(number := float(value or 0)):
            return number
    except ValueError:
        pass
    raise UsageError(f'{flag} takes a number, not "{value}"')


def read_connection(program: str, flags: Namespace) -> ConnectionFlags:
    if program.startswith("helm"):
        under_helm.fill_from_environment(flags)
    texts = ("kubeconfig", "context", "cluster", "user", "server", "token", "tls_server_name", "as_user", "as_uid")
    files = ("certificate_authority", "client_certificate", "client_key")
    no_limit = flags.request_timeout in ("0", "0s")  # as in kubectl
    return ConnectionFlags(
        insecure=flags.insecure,
        as_groups=tuple(dict.fromkeys(flags.as_group)),
        request_timeout=86400 if no_limit else parse_duration("--request-timeout", flags.request_timeout),
        qps=_number("--qps", flags.qps),
        burst=int(_number("--burst-limit", flags.burst_limit)),
        **{key: getattr(flags, key) or "" for key in (*texts, *files)},
    )


def _command(program: str, flags: Namespace) -> str:
    """Never the token: what we suggest ends up in logs."""
    helms = {"context": "--kube-context", "server": "--kube-apiserver", "as_user": "--kube-as-user"}
    words = program.split()
    for key in ("kubeconfig", "context", "cluster", "user", "server", "as_user"):
        if value := getattr(flags, key):
            words += [helms.get(key, _spelled(key)) if words[0] == "helm" else _spelled(key), value]
    return shlex.join([*words, *(word for group in dict.fromkeys(flags.as_group) for word in ("--as-group", group))])
