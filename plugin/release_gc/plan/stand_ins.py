"""A NAME with no trace, a --chart and a --from file each stand in for a history only if something bears them out."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.model.objects import ReleaseId
from release_gc.model.plan import Problem
from release_gc.plan.facts.vacancy import vacancies
from release_gc.plan.findings import Finding
from release_gc.plan.planning import Planning
from release_gc.plan.scope import Scope, not_found
from release_gc.plan.scoped_release import ScopedRelease

_TEMPLATE_DEFAULT = "release-name"  # what `helm template` calls a release that is given no name


def unfounded(planning: Planning, scope: Scope) -> dict[ReleaseId, Problem]:
    """The releases that the run has to do without, and why."""
    refused = {}
    vacated = vacancies(planning) if scope.presumed else {}
    for release in planning.departed:
        findings = _findings(planning, release)
        if release.id in scope.presumed:
            is_labelled = any(each.obj.is_helm_hook and each.obj.instance == release.id.name for each in findings)
            is_alone = release.id.namespace in vacated and vacated[release.id.namespace].release is release
            if not is_labelled and not (findings and is_alone):
                refused[release.id] = not_found(planning, release.id)
        elif release.supplied.chart and not release.stored and not any(each.rule.from_manifest for each in findings):
            why = "as rendered, it matches nothing in the cluster; check NAME, -n, --version and the values after --"
            refused[release.id] = Problem(f"chart {release.supplied.chart}", why)
    return refused


def comment(planning: Planning, scope: Scope) -> None:
    for release in planning.releases.values():
        if release.id in scope.presumed:
            namespace, name = release.id
            scope.remarks.append(
                f"nothing names a release in namespace {namespace}: {name} stands for the one that left"
            )
        is_a_file = planning.request.supplied is not None and not planning.request.supplied.chart
        if is_a_file and not any(each.rule.from_manifest for each in _findings(planning, release)):
            _nothing_matches(release, scope)


def _findings(planning: Planning, release: ScopedRelease) -> list[Finding]:
    candidates = (planning.candidates[obj.uid] for obj in planning.found(release))
    asked_for = (each for each in candidates if not each.best.rule.is_hint or planning.may_go(each))
    return [finding for each in asked_for for finding in each.findings if finding.release is release]


def _nothing_matches(release: ScopedRelease, scope: Scope) -> None:
    if mistake := next(_mistakes(release), ""):
        scope.failures.append(Problem("--from", f"the file matches nothing of {release.id}: {mistake}"))
    else:
        scope.remarks.append(f"the --from file matches no leftover of {release.id}; was it rendered with its values?")


def _mistakes(release: ScopedRelease) -> Iterator[str]:
    documents, (namespace, name) = release.supplied.documents, release.id
    render_again = f"render it again with: helm template {name} CHART -n {namespace}"
    if name != _TEMPLATE_DEFAULT and any(each.spells(_TEMPLATE_DEFAULT) for each in documents):
        yield f'it was rendered for the name "{_TEMPLATE_DEFAULT}"; {render_again}'
    namespaces = {each.ref.namespace for each in documents} - {""}
    if namespaces and namespace not in namespaces and all(each.ref.namespace for each in documents[:1]):
        yield f"it was rendered for namespace {min(namespaces)}; {render_again}"
