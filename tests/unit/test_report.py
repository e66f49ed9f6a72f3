"""Plans as people and scripts read them."""

import json
import re
from dataclasses import replace

import pytest
import yaml

from release_gc.model import hold_rules, kinds
from release_gc.model.kinds import Kind
from release_gc.model.objects import Obj, Owner, Ref, ReleaseId
from release_gc.model.outcome import Change, Outcome
from release_gc.model.plan import Item, Missing, Objection, Plan, Problem, Reason, ReleaseSummary, Stuck, Wave
from release_gc.model.settings import Settings
from release_gc.report.console import Console, Style
from release_gc.report.folding import the_rest
from release_gc.report.reporter import Reporter

SHOP = ReleaseId("apps", "shop")
HOOK = Reason("hook", "pre-install hook of revision 4")
KEPT = {"holds": (Objection(hold_rules.KEPT, "resource-policy: keep"),), "way_out": "--include kept"}
FOR_PEOPLE = ["table", "wide", "tree"]
COLOUR = re.compile("\x1b\\[\\d+m")


def item(name, kind=kinds.CONFIG_MAP, ns="apps", why=HOOK, owner=None, **fields):
    obj = Obj.of(kind, {"name": name, "namespace": ns, "uid": f"uid-{name}"})
    if owner:
        obj = obj._replace(owners=(Owner(owner.obj.kind, owner.obj.name, owner.obj.uid),))
    return replace(Item(obj, "v1", (SHOP,), (why,), (), Wave.REST, goes_with=owner.obj.uid if owner else ""), **fields)


def plan(*items, **fields):
    release = ReleaseSummary(SHOP, "uninstalled", revisions=4, changed=1)
    return replace(Plan((release,), items, looked_at="90 objects of 60 kinds", now=181), **fields)


def stuck(name, kind=kinds.CLAIM, ns="apps"):
    return item(name, kind, ns, holds=(Objection(hold_rules.FINALIZER, "not finished"),),
                stuck=Stuck("waits for finalizer a.test/b", f"--only {name}"))


@pytest.fixture
def show(capsys):
    """Gives `out` and `err` of a run that showed this plan."""
    def show(plan, output="table", width=0, colour=False, will_ask=False, **outcome):
        console = Console()
        console.out = Style(width, colour)
        reporter = Reporter(Settings(output=output), console, Outcome("staging", plan, looked=True, **outcome))
        if outcome.get("changes"):
            reporter.show_changes("Restore", will_ask)
        else:
            reporter.show_plan(plan, "apps", will_ask)
        reporter.finish()
        return capsys.readouterr()
    return show


def test_the_table_names_the_context_says_why_and_gives_each_hold_its_way_out(show):
    worker = item("worker", kinds.DEPLOYMENT)
    assert show(plan(worker, item("worker-1", kinds.POD, owner=worker), item("lock", kinds.LEASE, "default"),
                     item("settings", **KEPT))).out == """\
shop in apps (uninstalled 3m ago, 4 revisions), context staging

REMOVE                               WHY
Deployment/worker (+1 that it owns)  pre-install hook of revision 4
Lease/default/lock                   pre-install hook of revision 4

HOLD                WHY                    TO REMOVE IT
ConfigMap/settings  resource-policy: keep  --include kept

3 to remove, 1 held, in context staging.
"""


@pytest.mark.parametrize("output", ["table", "tree"])
def test_two_thousand_objects_fold_to_a_screen_and_the_odd_ones_stay_in_sight(show, output):
    odd = [item("part-900x", why=Reason("written", "written by the operator")), item("part-901x", ns="other")]
    shown = show(plan(*(item(f"part-{number}") for number in range(1998)), *odd), output, width=80).out
    assert re.findall(r"part-\w+", shown) == ["part-0", "part-1", "part-2", "part-900x", "part-901x"]
    assert "... and 1995 more ConfigMaps" in shown and "2000 to remove" in shown and "-o wide" in shown
    assert len(shown.splitlines()) <= 24


@pytest.mark.parametrize(("output", "amount"), [("table", 8), ("wide", 30)])
def test_a_short_run_and_the_wide_form_are_not_folded(show, output, amount):
    shown = show(plan(*(item(f"part-{number}") for number in range(amount))), output).out
    assert shown.count("ConfigMap/part-") == amount and "more" not in shown


def test_a_folded_run_counts_what_it_owns(show):
    jobs = [item(f"job-{number}", kinds.JOB) for number in range(10)]
    pods = [item(f"pod-{number}", kinds.POD, owner=job) for number, job in enumerate(jobs)]
    assert "... and 7 more Jobs (+7 that they own)" in show(plan(*jobs, *pods)).out


def test_data_is_never_hidden_under_its_owner(show):
    owner = item("db", kinds.STATEFUL_SET)
    assert "PersistentVolumeClaim/data-db-0" in show(plan(owner, item("data-db-0", kinds.CLAIM, owner=owner))).out


def test_an_object_is_listed_itself_where_its_owner_stands_elsewhere(show):
    owner = item("shared", releases=())
    assert "ConfigMap/part" in show(plan(owner, item("part", owner=owner))).out


@pytest.mark.parametrize(("kind", "plural"), [("Ingress", "Ingresses"), ("Policy", "Policies"), ("Gateway", "Gateways"),
                                              ("Endpoints", "Endpoints"), ("Prometheus", "Prometheuses")])
def test_a_folded_kind_is_in_the_plural(kind, plural):
    assert the_rest([Ref(Kind("", kind), "", "a")] * 9) == f"... and 9 more {plural}"


def test_a_long_restore_is_folded_too(show):
    changes = [Change("create", Ref(kinds.SECRET, "apps", f"s{n}"), "in the backup", "done") for n in range(20)]
    out, err = show(plan(), changes=changes, acted=True)
    assert "... and 17 more Secrets" in out and err == "Changes: 20 done.\n"


@pytest.mark.parametrize("output", FOR_PEOPLE)
@pytest.mark.parametrize("length", [5, 30, 60])
def test_it_fits_80_columns_and_breaks_neither_names_nor_flags(show, output, length):
    name = "n" * length
    why = Reason("holder", "held by kai-operator-6c7598cd96-zqwp2, which is gone, as is everything else that it ran")
    shown = show(plan(item(name, why=why), item(f"{name}-kept", **KEPT)), output, width=80).out
    assert max(map(len, shown.splitlines())) <= 80
    assert all(whole in shown for whole in (f"/{name}-kept", "kai-operator-6c7598cd96-zqwp2", "--include kept"))


def test_a_log_gets_one_line_for_each_object(show):
    why = Reason("hook", "word " * 60 + "end")
    assert f"ConfigMap/a  {why.detail}\n" in show(plan(item("a", why=why))).out


@pytest.mark.parametrize("output", [*FOR_PEOPLE, "json", "yaml", "name"])
def test_no_control_character_of_the_cluster_reaches_the_terminal(show, output):
    text = "a\x1b[2J\r\x00\x07\x7f\x9b\u202e\ud800\nforged"
    items = item(text, why=Reason("hook", text)), item("b", holds=(Objection(hold_rules.IN_USE, text),), stuck=Stuck(text, text))
    hostile = plan(*items, releases=(ReleaseSummary(SHOP, text),), unknown=(Problem(text, text),), remarks=(text,),
                   failures=(Problem(text, text),), missing=(Missing(Ref(kinds.POD, "", text), "v1", SHOP),))
    shown = "".join(show(hostile, output, width=80, acted=True, results={f"uid-{text}": "failed"}))
    assert "forged" in shown and "\nforged" not in shown and shown.replace("\n", "").isprintable()


@pytest.mark.parametrize("output", FOR_PEOPLE)
def test_colour_changes_nothing_but_the_colour(show, output):
    both = plan(item("a"), item("b" * 60, **KEPT))
    coloured = show(both, output, width=80, colour=True).out
    assert COLOUR.search(coloured) and COLOUR.sub("", coloured) == show(both, output, width=80).out


def test_a_stuck_namespace_has_one_command_for_all_that_is_in_it(show):
    claims = [stuck(f"disk-{number}") for number in range(5)]
    alone, together = show(plan(*claims)).out, show(plan(*claims, stuck("apps", kinds.NAMESPACE, ""))).out
    assert re.findall("release-gc (.*)", alone) == ["--only disk-0", "--only disk-1", "--only disk-2"]
    assert re.findall("release-gc (.*)", together) == ["--only apps"]


def test_an_empty_plan_from_a_partial_view_does_not_claim_that_all_is_clean(show):
    out, err = show(plan(unknown=tuple(Problem(f"kind {number}", "forbidden") for number in range(25))))
    assert "as far as could be read" in out and "could not read 5 more" in err


def test_whoever_is_asked_sees_the_plan_even_if_stdout_is_a_document(show):
    out, err = show(plan(item("a")), "json", will_ask=True)
    assert json.loads(out)["items"] and "ConfigMap/a" in err


def test_names_from_another_namespace_come_with_a_warning(show):
    assert show(plan(item("a"), item("b", **KEPT)), "name") == ("configmap/a\n", "")
    out, err = show(plan(item("lock", kinds.LEASE, "default")), "name")
    assert out == "lease.coordination.k8s.io/lock\n" and "these are in default" in err


def test_the_last_lines_say_what_was_not_done_and_how_to_undo(show):
    _, err = show(plan(item("a"), item("b"), item("c", **KEPT)), acted=True, backup="my backups/1.yaml",
                  results={"uid-a": "removed", "uid-b": "failed"}, undo_command="kubectl release-gc")
    assert err.splitlines() == ["Removed 1 object; 1 held; 1 not removed: ConfigMap/apps/b.",
                                "To undo: kubectl release-gc --restore 'my backups/1.yaml'"]


def test_a_full_disk_is_remembered_and_does_not_end_the_run(monkeypatch, tmp_path):
    with open(tmp_path / "plan", "w") as file:
        def write(text):
            raise OSError(28, "No space left on device")
        monkeypatch.setattr(file, "write", write)
        monkeypatch.setattr("sys.stdout", file)
        console = Console()
        console.result(["a"])
    assert console.write_error == "No space left on device"


@pytest.mark.parametrize(("output", "parse"), [("json", json.loads), ("yaml", yaml.safe_load)])
def test_the_document_keeps_the_keys_of_version_1(show, output, parse):
    def has(actual, **expected):
        return {key: actual[key] for key in expected} == expected

    both = plan(item("a"), item("b", kinds.CLUSTER_ROLE, "", **KEPT), unknown=(Problem("Pods", "forbidden"),))
    document = parse(show(both, output, results={"uid-a": "removed"}, failures=[Problem("x", "y")]).out)
    assert has(document, version=1, complete=False, backup=None, unknown=[{"what": "Pods", "why": "forbidden"}],
               failures=[{"what": "x", "why": "y"}])
    assert has(document["releases"][0], name="shop", namespace="apps", status="uninstalled")
    removed, held = document["items"]
    assert has(removed, apiVersion="v1", kind="ConfigMap", namespace="apps", name="a", uid="uid-a", release="shop",
               action="remove", evidence=[{"rule": "hook", "detail": HOOK.detail}], holds=[], result="removed")
    assert has(held, namespace=None, action="hold", result=None,
               holds=[{"rule": "kept", "detail": "resource-policy: keep"}])
