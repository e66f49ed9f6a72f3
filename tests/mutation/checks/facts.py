"""What the rules and the guards both rely on."""

from tests.mutation.checks import always, never, skip

CHECKS = {
    "claims.py": [never("not is_stamped(planning, obj)")],
    "copies.py": [
        never("any(_differs_in_the_name(each, obj, release.id.name) for each in selectors)"),
        never("not is_allowed(obj)"),
    ],
    "data.py": [("*read_by,", "*(),"), ("_unexplained(planning, obj.namespace)", "()")],
    "declarers.py": [("if revision.flaw:", "if False:"), ("elif document.name_prefix:", "elif False:")],
    "finalizers.py": [("(not is_kubernetes_own(name) and ", "(")],
    "life.py": [
        never("gap := next(filter(None, (view.gap(kind, release_id.namespace) for kind in kinds.WORKLOADS)), None)"),
        ("(*marked, *labelled)", "marked"),
        ("if workloads:", "if False:"),
        never("(left := survivors(planning, release_id))"),
    ],
    "made.py": [never("any(writer(each) not in (Writer.PROGRAM, Writer.LIBRARY) for each in first)")],
    "namesakes.py": [("[] if has_a_namesake else ours", "ours")],
    "partial_views.py": [never("kind in _ESSENTIAL")],
    "profile.py": [
        ("not any(each.best.doubt or each.best.holds for each in candidates if each)", "True"),
        ("names - {each.name for obj in others for each in obj.managers}", "names"),
    ],
    "rbac.py": [never("gap := planning.view.gap(kind)")],
    "references.py": [
        never("has_own(annotations)"),
        skip("found.update(_in_text(item, user.namespace, known_kinds))"),
        ("{beside} if _NAMESPACE.fullmatch(beside) else ", ""),
        skip("yield [(key, json.loads(item))]"),
        skip("yield list(settings)"),
    ],
    "users.py": [
        skip("raise blind"),
        ("if target := planning.request.target:", "if target := None:"),
        never("not document.body"),
    ],
    "vacancy.py": [
        never("any(map(planning.is_bystander, workloads))"),
        always("not is_system_namespace(namespace)"),
        always("{release.id for release in releases} >= set(known_in(planning).get(namespace, ()))"),
        always("not any(sign_of_life(planning, release.id) for release in releases)"),
    ],
    "writers.py": [always("(not others or (first < min(others) and first <= obj.created + 1))")],
}
