"""What the tool prints, and how it asks, for people and for scripts."""

import os
import re
import socket
import subprocess

import pytest
import yaml

from tests.cluster.recipes import timeless
from tests.harness import objects
from tests.harness.shell import REPOSITORY
from tests.harness.terminal import CTRL_C, QUESTION

pytestmark = pytest.mark.one_helm
LEFTOVERS = ["Secret/seed", "Deployment/warm-up"]
ESCAPE = "\x1b"


@pytest.fixture
def left(scene):
    """A scene in which shop has left two hooks and a kept ConfigMap."""
    scene.install("shop", [objects.secret("seed", annotations=objects.hook()),
                           objects.deployment("warm-up", annotations=objects.hook()),
                           objects.config_map("settings", annotations=objects.KEEP)])
    scene.pod_of("warm-up")
    scene.uninstall("shop", "--keep-history")
    return scene


def test_every_form_shows_the_same_plan_on_stdout(left):
    def plan(form):
        result = left.run("shop", "--dry-run", "-o", form)
        assert not result.stderr and ESCAPE not in result.stdout
        return result

    table = plan("table").stdout
    assert "context test" in table and re.search(r"Deployment/warm-up \(\+2 that it owns\) +pre-install hook", table)
    assert re.search(r"ConfigMap/settings +resource-policy: keep +--include kept", table)
    assert re.search(r"AGE +REVISION\n(.*\n)*Pod/warm-up-\S+ +owned: ", plan("wide").stdout)
    assert re.search(r"── Deployment/warm-up .*\n.   └── ReplicaSet/.*\n.       └── Pod/", plan("tree").stdout)
    as_json, as_yaml = plan("json").json, yaml.safe_load(plan("yaml").stdout)
    assert as_json == as_yaml and as_json["complete"]
    names = plan("name").stdout.split()
    assert len(names) == sum(item["action"] == "remove" for item in as_json["items"]) == 4
    assert left.kubectl("get", *names, "-o", "name").stdout.split() == names


def test_only_yes_at_the_question_removes(left):
    for keys, status in (("n\n", 2), ("\n", 2), (CTRL_C, 1)):
        with left.terminal("shop") as terminal:
            terminal.wait_for(f"Remove 4 objects? {QUESTION}")
            terminal.type(keys)
            assert terminal.finish() == status and "nothing was changed" in terminal.output
    assert not left.requests(writes_only=True) and not left.backups()
    with left.expecting(removes=LEFTOVERS), left.terminal("shop") as terminal:
        terminal.wait_for(QUESTION)
        assert terminal.answer("y") == 0
    assert terminal.output.endswith(f"--restore {left.backups()[0]}\n")


def test_colour_is_for_a_terminal_without_no_color(left):
    for env, coloured in (({}, True), ({"NO_COLOR": "1"}, False)):
        with left.terminal("shop", "--dry-run", env=env) as terminal:
            assert terminal.finish() == 0 and "Secret/seed" in terminal.output
        assert (ESCAPE in terminal.output) is coloured


def test_without_a_terminal_the_plan_is_only_printed(left):
    result = left.gc("shop", "-o", "json", stdin="y\n", status=2)
    assert "--yes" in result.stderr and result.item("Secret", "seed")["result"] is None


def test_a_closed_pipe_is_quiet_and_does_not_stop_the_removal(left):
    reader, writer = os.pipe()
    os.close(reader)
    with left.expecting(removes=LEFTOVERS), open(writer) as closed:
        for flag in ("--help", "--yes"):
            done = subprocess.run([*left.command, "shop", flag], env=left.shell.environment(), stdout=closed,
                                  stderr=subprocess.PIPE, text=True)
            assert done.returncode == 0 and not re.search("Broken|(?i:error)", done.stderr), done.stderr


def test_debug_shows_requests_and_timings_and_no_secret(left):
    result = left.gc("shop", "--yes", "--debug", "-o", "json", removes=LEFTOVERS)
    assert re.search(r"debug: +\d+\.\d+ DELETE \S+/secrets/seed", result.stderr)
    assert result.item("Secret", "seed")["result"] == "removed"
    assert not any(secret in result.output for secret in (left.plane.token, "open-sesame", "b3Blbi1zZXNhbWU"))


def test_an_empty_plan_says_what_was_looked_at_and_how_to_find_more(scene):
    scene.install("shop", [objects.config_map("settings")])
    installed = scene.run("shop").stdout
    assert re.search(r"Nothing to remove\. Looked at 1 release and \d+ objects", installed)
    assert "--from" not in installed
    scene.uninstall("shop")
    erased = scene.run().stdout
    assert all(words in erased for words in ("Nothing to remove", scene.ns, "context test", "--from", "--uninstall"))


def test_a_mistyped_name_gets_one_line_with_the_nearest_and_nothing_goes(left):
    result = left.gc("shop", "shpo", "--yes", status=1)
    line, ending = result.output.splitlines()
    assert re.match(r"error: .*shpo.*\bshop\b", line) and ending == "Nothing was changed."
    assert left.ns in left.run("shop", "-n", "default", status=1).stderr


def test_an_unreachable_cluster_gets_one_line_and_a_document(scene):
    with socket.socket() as silent:  # bound and not listening, so the port is ours and refuses
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        result = scene.run("shop", "--yes", "--server", f"https://{address}", "-o", "json", status=1)
    (line,) = result.stderr.splitlines()
    assert address in line and "refused" in line
    assert not result.json["complete"] and result.json["failures"]


def test_the_plan_in_the_reference_is_what_is_printed(scene):
    page = (REPOSITORY / "docs" / "reference.md").read_text()
    command, printed = re.search(r"```console\n\$ kubectl release-gc (.*?)\n(.*?)```", page, re.DOTALL).groups()
    scene.install("shop", [objects.secret("seed", annotations=objects.hook()), objects.stateful_set("db"),
                           objects.config_map("settings", annotations=objects.KEEP)])
    scene.pod_of("db")
    shown = scene.run(*command.replace("apps", scene.ns).split()).stdout
    assert timeless(shown.replace(scene.ns, "apps")) == timeless(printed.replace("staging", "test"))
