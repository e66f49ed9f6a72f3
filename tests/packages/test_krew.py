"""krew itself is not run. These are the rules of its `validation` package, and the steps of its `install`."""

import hashlib
import re
import tarfile

import pytest
import yaml

from tests.harness.toolchain import NEWEST_PYTHON
from tests.packages.support import assert_completes, assert_removes_a_leftover, put_on_path, use_python


@pytest.fixture
def manifest(dist):
    return yaml.safe_load((dist / "release-gc.yaml").read_text())


def test_the_manifest_keeps_krews_rules(manifest):
    spec = manifest["spec"]
    (platform,) = spec["platforms"]

    assert (manifest["apiVersion"], manifest["kind"]) == ("krew.googlecontainertools.github.com/v1alpha2", "Plugin")
    assert manifest["metadata"]["name"] == "release-gc"
    assert re.fullmatch(r"v\d+\.\d+\.\d+", spec["version"])
    assert re.fullmatch(r"[^\r\n]+", spec["shortDescription"])
    assert platform["uri"] and platform["bin"] and re.fullmatch(r"[a-f0-9]{64}", platform["sha256"])
    assert platform["selector"] == {
        "matchExpressions": [{"key": "os", "operator": "In", "values": ["darwin", "linux"]}]}


@pytest.mark.one_helm
def test_krews_steps_give_a_working_plugin(scene, dist, manifest):
    (platform,) = manifest["spec"]["platforms"]
    package = dist / platform["uri"]
    root = scene.shell.home / ".krew"
    store = root / "store" / "release-gc" / manifest["spec"]["version"]

    assert hashlib.sha256(package.read_bytes()).hexdigest() == platform["sha256"]
    with tarfile.open(package) as archive:
        assert all(member.isfile() for member in archive) and "LICENSE" in archive.getnames()
    store.mkdir(parents=True)
    scene.shell.run("tar", "-xzf", package, "-C", store)
    (root / "bin").mkdir()
    (root / "bin" / "kubectl-release_gc").symlink_to(store / platform["bin"])
    use_python(scene, NEWEST_PYTHON)
    put_on_path(scene, root / "bin")

    assert "kubectl release-gc" in scene.kubectl("release-gc", "--help").stdout
    assert_removes_a_leftover(scene, "kubectl", "release-gc")

    command_in_caveats = manifest["spec"]["caveats"].splitlines()[-1]
    scene.shell.run("sh", "-c", command_in_caveats)
    assert_completes(scene, "kubectl")
