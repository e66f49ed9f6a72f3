"""--chart renders a chart in place of the history that a plain uninstall erased."""

import json
import shlex

import pytest

from tests.cluster.chart_server import serving
from tests.harness.objects import config_map, hook


def seed(name):
    """A hook with no label, which nothing but a manifest ties to its release."""
    return config_map(name, annotations=hook("pre-install"))


def only_if(condition, body):
    return f"{{{{ if {condition} }}}}\n{json.dumps(body)}\n{{{{ end }}}}"


def planned(result):
    return {item["name"] for item in result.json["items"] if item["action"] == "remove"}


def share_the_namespace(scene):
    scene.install("neighbour", [config_map("neighbour")])


def test_a_chart_is_whatever_helm_takes(scene):
    share_the_namespace(scene)
    archives = {}
    for version in ("1.0.0", "2.0.0"):
        scene.helm("package", scene.chart([seed(f"seed-{version}")]), "--version", version)
        archives[version] = (scene.folder / f"app-{version}.tgz").read_bytes()
    scene.install("shop", scene.folder / "app-1.0.0.tgz")
    scene.uninstall("shop")
    with serving(archives) as host:
        scene.helm("repo", "add", "ours", f"http://{host}")
        for chart in (["app-1.0.0.tgz"], ["ours/app", "--version", "1.0.0"],
                      [f"oci://{host}/app", "--version", "1.0.0", "--", "--plain-http"]):
            assert planned(scene.run("shop", "--dry-run", "-o", "json", "--chart", *chart)) == {"seed-1.0.0"}
        newest = scene.gc("shop", "--yes", "--chart", f"http://me:hunter2@{host}/app-2.0.0.tgz", status=1)
    assert "matches nothing" in newest.stderr and "hunter2" not in newest.output


def test_a_render_that_fails_removes_nothing_and_quotes_no_value(scene):
    check = '{{ with .Values.password }}{{ fail (printf "%q is too short" .) }}{{ end }}'
    chart = scene.chart([seed("seed"), check])
    scene.install("shop", chart)
    scene.uninstall("shop")
    line = shlex.join(map(str, [*scene.command, "shop", "--yes", "--chart", chart, "--"]))
    with scene.expecting():
        failed = [scene.shell.run("bash", "-c", f"{line} {values}", status=1)
                  for values in ("--set password=hunter2", "-f <(echo 'password: hunter2')")]
        scene.run("shop", "--yes", "--chart", chart, "--", "--output-dir", "out", status=2)
    assert all('"[hidden]" is too short; nothing was changed' in each.stderr for each in failed), failed[0].stderr
    assert not (scene.folder / "out").exists()


@pytest.mark.one_helm
def test_the_values_decide_what_is_rendered(scene):
    share_the_namespace(scene)
    chart = scene.chart([only_if(".Values.seed", seed("seed"))])
    values = scene.file("values.yaml", {"seed": True})
    scene.install("shop", chart, "-f", values)
    scene.uninstall("shop")
    assert "renders no object" in scene.gc("shop", "--yes", "--chart", chart, status=1).stderr
    scene.gc("shop", "--yes", "--chart", chart, "--", "--wait", "-f", values, removes=["ConfigMap/seed"])
