"""What Helm prints, as a file for --from."""

import json

import pytest
import yaml

from release_gc.model.errors import Refusal
from release_gc.model.objects import ReleaseId
from release_gc.survey.supplied import read_supplied


def manifest(name):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  text: |\n    NOTES:\n    here\n"


def report(name="shop", namespace="apps", declared="settings", hooks=True):
    """Its values and its notes look like the parts that count."""
    hook = f"---\n# Source: hook.yaml\n{manifest('seed')}" if hooks else ""
    return (f"NAME: {name}\nLAST DEPLOYED: Mon Jan  1 00:00:00 2024\nNAMESPACE: {namespace}\nSTATUS: deployed\n"
            f"COMPUTED VALUES:\nHOOKS:\n- a\nMANIFEST:\n  a: b\nNOTES:\n  a: b\n{manifest('a-value')}\nHOOKS:\n{hook}"
            f"MANIFEST:\n---\n{manifest(declared)}\nNOTES:\nNext: run\n\tthis {{\nMANIFEST:\n---\n{manifest('advice')}")


AS_DATA = {"name": "shop", "namespace": "apps", "info": {"status": "pending-install", "notes": manifest("advice")},
           "hooks": [{"manifest": manifest("seed")}], "manifest": manifest("settings")}
FORMS = {
    "report": report().encode(),
    "PowerShell": report().replace("\n", "\r\n").encode("utf-16"),
    "with its log": f'level=DEBUG msg="Chart path"\ninstall.go:225: [debug] version: ""\n\n{report()}'.encode(),
    "in colour": report(namespace="\x1b[36mapps\x1b[0m").encode(),
    "pasted": report().replace("shop\n", "shop  \n \n").encode(),
    "rehearsed in another namespace": report(namespace="default").encode(),
    "among others": (report("till", declared="a") + report(namespace="test", declared="b") + report()).encode(),
    "after plain manifests": (manifest("seed") + report(hooks=False)).encode(),
    "-o json": json.dumps(AS_DATA).encode(),
    "-o yaml": yaml.safe_dump(AS_DATA).encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "saved").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_supplied([str(tmp_path / "saved")], ReleaseId("apps", "shop")).documents
    return read


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_only_the_hooks_and_the_manifest_count(read, content):
    assert [each.body for each in read(content)] == [yaml.safe_load(manifest(name)) for name in ("seed", "settings")]


@pytest.mark.parametrize("content", [report("till"), json.dumps({**AS_DATA, "name": "till"})], ids=["report", "JSON"])
def test_another_releases_report_is_no_evidence(read, content):
    with pytest.raises(Refusal, match="for apps/till, and nothing for apps/shop"):
        read(content)


def test_helms_status_is_refused_with_the_command_that_serves(read):
    with pytest.raises(Refusal, match="helm get all"):
        read(f"NAME: shop\nNAMESPACE: apps\nSTATUS: deployed\nNOTES:\n---\n{manifest('advice')}")


def test_a_mistake_is_named_by_its_line_in_the_file(read):
    content = report("till") + report(declared="a: b")
    with pytest.raises(Refusal, match=f"line {content.splitlines().index('  name: a: b') + 1}:"):
        read(content)
