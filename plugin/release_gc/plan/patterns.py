"""What --exclude and --only are given."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase

from release_gc.model.catalog import Catalog, Resource
from release_gc.model.errors import UsageError
from release_gc.model.objects import Ref


@dataclass(frozen=True)
class Pattern:
    """KIND/NAME or KIND/NAMESPACE/NAME, with wildcards and kubectl's names for kinds."""

    text: str
    kind: str
    namespace: str
    name: str
    source: str = ""  # the file and line, if it is from --exclude-from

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
