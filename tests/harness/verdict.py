"""Judges a run by the cluster's state before and after, never by the tool's own account."""

import time
from contextlib import contextmanager

from tests.harness import snapshot

CASCADE_SECONDS = 10


@contextmanager
def expecting(api, home, removes=(), may_remove=(), keeps=()):
    """Assert that the block removes all of `removes`, and otherwise at most `may_remove`.

    What those own or contain may go with them, unless it is in `keeps`. Each is a list of `Ref.matches` patterns.
    """
    before = snapshot.settled(api)

    def select(patterns):
        return {ref for ref in before if any(ref.matches(pattern, home) for pattern in patterns)}

    for pattern in (*removes, *keeps):
        if not select([pattern]):
            raise LookupError(f"the test is wrong: nothing matches {pattern} before the run")
    required = select(removes)
    allowed = _with_dependents(before, required | select(may_remove)) - select(keeps)
    going_anyway = snapshot.doomed(before) - select(keeps)

    yield

    deadline = time.monotonic() + CASCADE_SECONDS
    while True:
        after = snapshot.take(api)
        gone = {ref for ref, meta in before.items() if after.get(ref, {}).get("uid") != meta["uid"]}
        going = snapshot.doomed(after) & before.keys()
        unchanged = {ref for ref in going - gone if "deletionTimestamp" in before[ref]}
        harmed = (gone | (going - unchanged)) - allowed - going_anyway
        assert not harmed, f"wrongly removed: {_names(harmed)}"
        left = required - gone
        if not left:
            return
        assert left <= going and time.monotonic() < deadline, f"left behind: {_names(left)}"
        time.sleep(0.1)


def _with_dependents(objects, roots):
    found, pending = set(), list(roots)
    while pending:
        parent = pending.pop()
        if parent not in found:
            found.add(parent)
            pending += [ref for ref, meta in objects.items()
                        if objects[parent]["uid"] in snapshot.owners(meta)
                        or (parent.resource.kind == "Namespace" and ref.namespace == parent.name)]
    return found


def _names(refs):
    return ", ".join(sorted(map(str, refs)))
