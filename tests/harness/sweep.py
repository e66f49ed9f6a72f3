"""Returns a shared control plane to an earlier state, in a fraction of the time that starting one takes."""

from contextlib import suppress

from tests.harness import snapshot
from tests.harness.api import MERGE_PATCH, ApiError
from tests.harness.waiting import until

# Each of these can block the removal of anything else.
BLOCKERS = ("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "APIService")


def sweep(api, baseline):
    """Remove every object that the snapshot `baseline` lacks."""
    def added(objects):
        return {ref: meta for ref, meta in objects.items() if ref not in baseline}

    def added_of(kind):
        return added(snapshot.list_metadata(api, api.resource(kind)))

    def remove_contents():
        # Events aside, since they take no part in anything and expire by themselves.
        contents = added(snapshot.take(api, skip={"Event", "IPAddress", "Namespace"}))
        # A CRD goes after its objects, or they would stay in etcd.
        instances = {ref: meta for ref, meta in contents.items() if ref.resource.kind != "CustomResourceDefinition"}
        for ref, meta in (instances or contents).items():
            _remove(api, ref, meta)
        return not contents

    for kind in BLOCKERS:
        for ref, meta in added_of(kind).items():
            _remove(api, ref, meta)
    for ref in added_of("CustomResourceDefinition"):
        no_conversion = {"spec": {"conversion": {"strategy": "None", "webhook": None}}}
        api.request_if_found("PATCH", ref.path, no_conversion, content_type=MERGE_PATCH)
    # Nothing can be created in a terminating namespace, so controllers cannot undo the work.
    for ref, meta in added_of("Namespace").items():
        until(lambda ref=ref, meta=meta: _remove(api, ref, meta), f"the deletion of {ref}")
    until(remove_contents, "the cluster to be as it was")
    # They are empty now; the namespace controller would take 5 s and a hundred requests to agree.
    for ref in added_of("Namespace"):
        with suppress(ApiError):
            api.request("PUT", f"{ref.path}/finalize", {**api.request("GET", ref.path), "spec": {"finalizers": []}})
    until(lambda: not added_of("Namespace"), "the namespaces to end")


def _remove(api, ref, meta):
    """One try, which fails if it races with a controller or a webhook that was only just removed."""
    try:
        if meta.get("finalizers") and ref.resource.kind != "CustomResourceDefinition":
            api.request_if_found("PATCH", ref.path, {"metadata": {"finalizers": None}}, content_type=MERGE_PATCH)
        if ref.resource.kind != "Namespace" or "deletionTimestamp" not in meta:
            api.request_if_found("DELETE", ref.path, gracePeriodSeconds=0, propagationPolicy="Background")
    except ApiError:
        return False
    return True
