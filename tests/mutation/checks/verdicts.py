"""How a failed read, a doubt and a hold reach a verdict."""

from tests.mutation.checks import always, never, skip

CHECKS = {
    "view.py": [
        never("(gap := self.gap(kind, namespace)) and not (despite and despite(gap))"),
        never("ref not in self.by_ref and (gap := self.gap(ref.kind, ref.namespace))"),
        ("answer = self.probed.get(ref)", "answer = None if isinstance(self.probed.get(ref), Blind) "
                                          "else self.probed.get(ref)"),
        ("answer = self.bodies.get(obj.uid, {})", "answer = {} if isinstance(self.bodies.get(obj.uid), Blind) "
                                                  "else self.bodies.get(obj.uid, {})"),
        never("gap := self.gap(owner.kind, obj.namespace)"),
        never("resource is None or not resource.removable or (resource.namespaced and not obj.namespace)"),
        ("self.catalog.silent.get(kind.group)", "None"),
        always("known is None"),
    ],
    "doubts.py": [("return str(blind)", 'return ""')],
    "planner.py": [("    prefer_timely_evidence(planning)\n", "")],
    "spread.py": [skip("edges[hold.by.uid].append((uid, hold))"), skip("changed.append(uid)")],
    "by_helm.py": [
        (" or planning.request.target:", ":"),
        never("not hold.rule.yields_to_helm"),
        never("planning.calls_helm(release)"),
        never("held == doomed"),
    ],
    "items.py": [never("any(cause.is_guard for cause in verdict.causes)"), ("source_goes or is_fading", "False")],
    "guards/__init__.py": [
        skip("holds.append(Hold(hold_rules.UNKNOWN, str(blind)))"),
        ("*candidate.best.holds, ", ""),
    ],
    "guards/age.py": [never("obj.created < earliest"), never("0 < finding.dropped < obj.created")],
    "guards/classes.py": [never("RESOURCE_POLICY in obj.annotations"), never("declarations[0].document.is_kept")],
    "guards/contents.py": [
        skip('raise Blind(f"API {group}", why)'),
        ('raise Blind(f"the objects of {crd.ref}", "the cluster serves no version of it")', "return []"),
    ],
    "guards/data.py": [
        ("[Hold(hold_rules.DATA, detail, claim)]", "[]"),
        ("[Hold(hold_rules.IN_USE, detail, claim)]", "[]"),
    ],
    "guards/finalizer.py": [("*_pods_using(planning, obj)", "*()"), ("*_named_by(planning, obj, finalizer)", "*()")],
    "guards/history.py": [
        ("decisive_gap(planning, release.id.namespace)", "None"),
        never("release.id in planning.request.failed.values()"),
        ("unread_objects(planning.view, release)[:1]", "()"),
        never("not other.is_history"),
        never("obj.kind in kinds.WORKLOADS"),
        never("0 < release.lifetime.end < obj.created"),
    ],
    "guards/other_release.py": [skip("raise gap"), (", *candidate.best.dead_services", ",")],
    "guards/owner.py": [
        ("        yield from usual\n", ""),
        ("        resources = []", "        running = []"),
        never("obj.namespace != release.id.namespace"),
        never('has_state or spec.get("hostNetwork")'),
    ],
    "guards/partial_view.py": [
        ("decisive_gap(planning, obj.namespace) or ", ""),
        (" or _gap_for_kind(planning, obj.kind, obj.namespace)", ""),
    ],
    "guards/selection.py": [never("pattern.nearly_fits(ref, view.catalog)")],
}
