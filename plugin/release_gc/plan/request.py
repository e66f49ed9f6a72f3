"""The question put to the planner."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from release_gc.helm.manifests import Document
from release_gc.helm.release import Revision
from release_gc.model.catalog import Catalog, Resource
from release_gc.model.errors import UsageError
from release_gc.model.objects import Ref, ReleaseId


@dataclass(frozen=True)
class Pattern:
    """KIND/NAME or KIND/NAMESPACE/NAME, with wildcards and kubectl's names for kinds."""

    text: str
    kind: str
    namespace: str
    name: str

    @staticmethod
    def parse(text: str) -> Pattern:
        parts = text.split("/")
        if len(parts) not in (2, 3) or not all(parts):
            raise UsageError(f'"{text}" is not KIND/NAME or KIND/NAMESPACE/NAME; for a whole kind write KIND/*')
        return Pattern(text, parts[0].lower(), parts[1] if len(parts) == 3 else "*", parts[-1])

    def fits_kind(self, resource: Resource) -> bool:
        names = (resource.kind.name.lower(), resource.plural, *resource.short_names)
        suffixes = ("", f".{resource.kind.group}", f".{resource.versions[0]}.{resource.kind.group}")
        return any(fnmatchcase(name + suffix, self.kind) for name in names for suffix in suffixes)

    def fits(self, ref: Ref, catalog: Catalog) -> bool:
        named = fnmatchcase(ref.name, self.name) and fnmatchcase(ref.namespace, self.namespace)
        return named and self.fits_kind(catalog.resources[ref.kind])


@dataclass(frozen=True)
class Supplied:
    """What --from gave."""

    documents: tuple[Document, ...] = ()
    revisions: tuple[Revision, ...] = ()


@dataclass(frozen=True)
class Request:
    namespace: str  # empty for all of them
    names: tuple[ReleaseId, ...] = ()  # one with an empty namespace stands for that name in any
    include: frozenset[str] = frozenset()
    exclude: tuple[Pattern, ...] = ()
    only: tuple[Pattern, ...] = ()
    supplied: Supplied | None = None
    uninstall: bool = False
    use_helm: bool = True
    run_hooks: bool = True
    finalizers: tuple[str, ...] = ()
    # What this run has done so far, by UID: deleted and not yet gone, and given up on.
    following: Mapping[str, ReleaseId | None] = field(default_factory=dict)
    failed: Mapping[str, ReleaseId | None] = field(default_factory=dict)

    def covers(self, release: ReleaseId) -> bool:
        if not self.names:
            return self.namespace in ("", release.namespace)
        return release in self.names or ReleaseId("", release.name) in self.names

    def sweeps(self, namespace: str) -> bool:
        """With no NAME a run also covers what belongs to no release."""
        return not self.names and self.namespace in ("", namespace)

    @property
    def namespaces(self) -> list[str]:
        asked = [name.namespace for name in self.names] or [self.namespace]
        return list(dict.fromkeys(filter(None, asked)))
