"""What the readers of manifests raise."""

from release_gc.text.limits import TextError

ManifestError = TextError
