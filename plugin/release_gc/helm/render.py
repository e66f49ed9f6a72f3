"""Has Helm render a chart as it would install it here, without letting it near the cluster."""

from __future__ import annotations

from collections.abc import Sequence

from release_gc.helm.files import read_text
from release_gc.helm.given_values import without_credentials, without_values
from release_gc.helm.go_yaml import ManifestError
from release_gc.helm.install_flags import Flag, for_rendering
from release_gc.helm.manifests import Document, ManifestReader
from release_gc.helm.program import Helm
from release_gc.kube.api import Api
from release_gc.model.errors import Refusal, UsageError
from release_gc.model.fields import text
from release_gc.model.objects import ReleaseId

_RENDER_SECONDS = 600


def capabilities(api: Api) -> list[str]:
    """The flags with which `helm template` sees this cluster's version and APIs."""
    versions: set[str] = set()
    for resource in api.catalog.resources.values():
        for version in resource.versions:
            api_version = f"{resource.kind.group}/{version}".lstrip("/")
            versions.update((api_version, f"{api_version}/{resource.kind.name}"))
    server = text(api.client.request("GET", "/version"), "gitVersion")
    return [f"--kube-version={server}", *(f"--api-versions={version}" for version in sorted(versions))]


def render(helm: Helm, api: Api, release: ReleaseId, chart: str, arguments: Sequence[str]) -> list[Document]:
    """Its manifest, its hooks, and the crds/ of the chart and of its subcharts."""
    flags, piped = _with_pipe_read(for_rendering(arguments))
    skips_crds = any(flag.word in ("--skip-crds", "--skip-crds=true") for flag in flags)  # `template` overlooks it
    command = ["template", release.name, chart, f"--namespace={release.namespace}", *capabilities(api)]
    command += [*([] if skips_crds else ["--include-crds"]), *(flag.word for flag in flags)]
    result = helm.run(command, stdin=piped, limit=_RENDER_SECONDS)
    shown = without_credentials(chart)
    if not result.ok:
        errors = result.errors.partition("Use --debug flag")[0]
        complaint = result._replace(errors=without_values(errors, flags, piped, f"{release} {shown}")).complaint
        raise Refusal(f"Helm cannot render {shown}: {complaint}; nothing was changed")
    try:
        return ManifestReader().read(result.output)
    except ManifestError as error:
        raise Refusal(f"cannot read what {shown} renders, {error}; nothing was changed") from None


def _with_pipe_read(flags: list[Flag]) -> tuple[list[Flag], str]:
    """Helm does not inherit our pipes, such as the shell's <(...), so it gets that file as its input."""
    pipes = [flag for flag in flags if flag.name == "--values" and _is_pipe(flag.value or "")]
    if len(pipes) > 1:
        raise UsageError("only one --values can be a pipe; save the others in files")
    piped = read_text(pipes[0].value or "") if pipes else ""
    return [Flag("--values", "-") if flag in pipes else flag for flag in flags], piped


def _is_pipe(path: str) -> bool:
    return path in ("-", "/dev/stdin") or path.startswith(("/dev/fd/", "/proc/self/fd/"))
