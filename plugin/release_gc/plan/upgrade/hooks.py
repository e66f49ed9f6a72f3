"""Before it runs a hook, Helm deletes whatever has the hook's name."""

from __future__ import annotations

from collections.abc import Iterator

from release_gc.helm.manifests import Document
from release_gc.model import hold_rules, kinds
from release_gc.model.fields import text
from release_gc.model.objects import HOOK, Obj
from release_gc.model.plan import Item, Reason, Wave
from release_gc.plan.upgrade.comparison import Comparison

_POLICY, _RENEWS = "helm.sh/hook-delete-policy", "before-hook-creation"
_CLASSES = {**dict.fromkeys(kinds.STORED_DATA, hold_rules.DATA), kinds.NAMESPACE: hold_rules.NAMESPACE}


def renewed_hooks(comparison: Comparison) -> Iterator[Item]:
    """Helm cannot be made to spare these, so whatever speaks for one of them stops the upgrade."""
    for document in comparison.intent.hooks if comparison.intent.runs_hooks else ():
        hook = comparison.live(comparison.place(document)) if _is_renewed(comparison, document) else None
        for obj in (hook, *comparison.descendants(hook)) if hook else ():
            if hook and (why := _objection(comparison, obj, obj is hook)):
                comparison.refuse(obj.ref, f"Helm would delete it to run the hook {hook.ref}, but {why}")
            yield Item(
                obj,
                comparison.view.catalog.resources[obj.kind].api_version,
                (comparison.release,),
                (Reason("hook", "Helm makes the hook anew" if obj is hook else "its owner is made anew"),),
                (),
                Wave.REST,
                loses_data=obj.kind in kinds.STORED_DATA,
                goes_with=hook.uid if hook and obj is not hook else "",
                by_helm=obj is hook,
            )


def _is_renewed(comparison: Comparison, document: Document) -> bool:
    events, policies = (_words(text(document.body, "metadata", "annotations", key)) for key in (HOOK, _POLICY))
    verb = "upgrade" if comparison.base else "install"
    runs = bool(events & {f"pre-{verb}", f"post-{verb}"})
    return runs and bool(document.ref.name) and document.ref.kind != kinds.CRD and _RENEWS in (policies or {_RENEWS})


def _words(annotation: str) -> set[str]:
    return {word.strip().lower() for word in annotation.split(",")} - {""}


def _objection(comparison: Comparison, obj: Obj, is_hook: bool) -> str:
    request, held_as = comparison.request, _CLASSES.get(obj.kind)
    if is_hook and HOOK not in obj.annotations and obj.marks != comparison.release:
        whose = f"it is release {obj.marks}'s" if obj.marks else "it is no hook, and nothing ties it to the release"
        return f"{whose}; rename one of them, or give Helm --no-hooks"
    if any(pattern.fits(obj.ref, comparison.view.catalog) for pattern in request.exclude):
        return "it is excluded; leave out that --exclude, or give Helm --no-hooks"
    if held_as and held_as.name not in request.include:
        return f"all that is in it would be lost; add {held_as.remedy}, or give Helm --no-hooks"
    return ""
