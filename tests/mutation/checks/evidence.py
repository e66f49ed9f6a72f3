"""What keeps a rule from finding an object, or from being certain."""

from tests.mutation.checks import always, never

CHECKS = {
    "asked.py": [
        always("not (live and planning.is_bystander(live))"),
        always("(is_named_in or refers_to(named, obj.ref))"),
        never("not (manager or is_left_by_a_set(planning, obj))"),
        never("not _is_its_controller(planning, release, resource, manager)"),
        never("still_runs(planning, manager)"),
    ],
    "caller.py": [
        ("planning.view.probe(ref)", "None"),
        never("namespace not in vacated and not is_asked_for(namespace)"),
        never("unless is None"),
        ('release\'s" if others else ""', 'release\'s" if False else ""'),
    ],
    "claim.py": [
        never("not selector.items() <= claim.labels.items()"),
        always("is_stamped(planning, claim) or (declared and selector)"),
        ('"nothing says whose StatefulSet that was"', '""'),
    ],
    "crds.py": [
        ("obj.marks) and created_by_helm(obj, release.is_helm_client)", "obj.marks)"),
        ("earlier[:1]", "()"),
        never("earlier or (ours is None and crd.created < life.prelude)"),
        never("not (created_by_helm(crd, release.is_helm_client) if release else created_by_helm(crd))"),
        never("at_once and at_once[0].is_alive"),
        ('if living else ""', 'if False else ""'),
        ("_whose_doubt(crd, first, at_once)", '""'),
    ],
    "declared.py": [
        ("if obj.marks == release.id:", "if True:"),
        ('doubt="nothing on the live object ties it to the release"', 'doubt=""'),
        never("obj.marks is None"),
        always("is_bare_role(obj)"),
    ],
    "holder.py": [
        never("0 < end < obj.created - _leeway(workload, obj)"),
        ("if is_someones or ", "if "),
        never("(not lock.is_timed and obj.namespace != workload.ref.namespace)"),
        never("any(map(planning.view.gap, kinds.WORKLOADS))"),
        never("lock.renewed > end + LONGEST_SHUTDOWN"),
        ("_twin(planning, workload, obj, lock)", '""'),
    ],
    "hook.py": [
        always("(release.wrote_hook(obj) or is_from_a_file)"),
        never("not release.wrote_hook(obj)"),
        never("not obj.is_helm_hook"),
        never("release.installed and obj.kind == SECRET"),
    ],
    "labelled.py": [
        never("obj.created < life.start or 0 < until < obj.created"),
        always("may_create(planning, release, each, obj)"),
        never('obj.instance not in ("", release.id.name)'),
        never("still_runs(planning, manager)"),
        never("not is_program(manager)"),
        never("any(each.applied for each in obj.managers)"),
        never("obj.kind == kinds.SECRET"),
    ],
    "lapsed.py": [
        never("not lock.has_lapsed(planning.view.now)"),
        never("_has_a_holder(planning, obj, lock)"),
        ('namespace", _may_be_taken_again(planning, obj, lock)', 'namespace", ""'),
        ('"nothing else ties it to the release"', '""'),
    ],
    "marked.py": [
        ("needed and release.has_marked(obj)", "needed"),
        ("_doubt(planning, release, obj)", '""'),
    ],
    "namespace.py": [always("created_by_helm(obj, release.is_helm_client)"), always("created_by_helm(obj)")],
    "noted.py": [never("_has_a_new_holder(planning, obj, note)"), never('"likely" in note.classes')],
    "orphaned.py": [
        ("writing_programs(planning)", "list(planning.view.by_manager)"),
        never("_has_a_rule_of_its_own(planning, obj)"),
        never("is_of_another_copy(planning, release, obj)"),
        ('f"nothing shows that {manager} was the release\'s"', '""'),
    ],
    "owned.py": [
        never("any(map(planning.is_bystander, planning.view.living_owners(obj)))"),
        ("min(start or owner.obj.created, owner.obj.created)", "0"),
    ],
    "stray_hook.py": [
        never("_may_have_made(stored, obj)"),
        always("_has_finished(planning, hook)"),
        ("_may_be_anothers(planning, obj, release)", '""'),
        ('"nothing on it says which release ran it"', '""'),
        never("ours and rivals"),
        always("_is_of_its_api(planning, releases[0], hook)"),
        never("any(map(planning.is_bystander, api_users(planning, hook.kind.group, resource.plural)))"),
    ],
    "volume.py": [
        always("(claim in release.dropped_by_ref or is_stamped)"),
        always("_PROVISIONED_BY in each.annotations"),
        always('text(body, "status", "phase") == "Released"'),
        always('text(body, "spec", "persistentVolumeReclaimPolicy") == "Retain"'),
    ],
    "written.py": [
        never("not profile.points_at(obj.ref, resource)"),
        never("is_of_another_copy(planning, release, obj)"),
        never("not named and not is_plumbing"),
        never("not at_home and not is_lock and not is_plumbing"),
        never("bool(stranger)"),
        never("not profile.may_write(obj.ref, resource)"),
        never("release.installed and not is_lock"),
    ],
}
