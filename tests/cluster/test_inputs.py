"""What real Helm prints and a real server takes."""

import json

import pytest

from tests.harness.objects import config_map, hook


def test_helms_reports_are_evidence_and_their_notes_are_not(scene):
    chart = scene.chart([config_map("seed", annotations=hook("pre-install")), config_map("settings")])
    advice = json.dumps(config_map("advice", annotations=hook("pre-install")))
    (chart / "templates" / "NOTES.txt").write_text(f"Next: run\n\tthis {{\n---\n{advice}\n")
    rehearse = ["install", "shop", chart, "--dry-run=client", "--disable-openapi-validation"]
    reports = [scene.helm(*rehearse, *flags).stdout for flags in (["--debug"], ["-o", "yaml"])]
    scene.install("shop", chart)
    reports.append(scene.helm("get", "all", "shop").stdout)
    scene.uninstall("shop")
    scene.create(json.loads(advice), by="helm")
    for report in reports:
        items = scene.run("shop", "--from", "-", "--dry-run", "-o", "json", stdin=report).json["items"]
        assert [item["name"] for item in items if item["action"] == "remove"] == ["seed"]


@pytest.mark.one_helm
def test_any_text_in_a_companion_arrives_unchanged(scene):
    data = {"text": "shipped \N{ROCKET} é \x7f\x85\u2028\ufeff"}
    (scene.folder / "motd.json").write_text(json.dumps({**config_map("motd"), "data": data}))
    scene.run("shop", "--upgrade", scene.chart([config_map("settings")]), "--apply", "motd.json", "--yes")
    assert scene.get("ConfigMap", "motd")["data"] == data


@pytest.mark.one_helm
def test_a_tenants_bombs_refuse_only_their_own_releases(scene):
    scene.install("shop", [config_map("seed", annotations=hook("pre-install"))])
    scene.uninstall("shop", "--keep-history")
    aliases = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
    for name, bomb in {"comments": "#\n" * 2_000_000, "aliases": aliases}.items():
        ns = scene.namespace(name)
        scene.install(name, [config_map("settings")], ns=ns)
        scene.edit_revision(name, 1, lambda record, bomb=bomb: record.update(manifest=record["manifest"] + bomb), ns)
    result = scene.gc("-A", "--yes", removes=["ConfigMap/seed"], status=1)
    assert all(f"sh.helm.release.v1.{name}.v1" in result.stderr for name in ("comments", "aliases"))
