"""Damaged input is read or refused, and never crashes a reader. For a long run, set FUZZ_SEED and FUZZ_ROUNDS."""

import base64
import gzip
import json
import os
from collections import Counter
from random import Random

import pytest

from release_gc.helm.files import objects_in
from release_gc.helm.go_yaml import ManifestError
from release_gc.helm.manifests import ManifestReader
from release_gc.helm.records import RecordError, read_revision
from release_gc.model.kinds import CONFIG_MAP
from release_gc.model.objects import Obj
from tests.unit.made_up_yaml import damaged, document

SEED = int(os.environ.get("FUZZ_SEED", "1"))
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "200"))
RECORD = Obj.of(CONFIG_MAP, {"name": "sh.helm.release.v1.shop.v1", "namespace": "apps"})
MISFITS = [None, True, 0, -1.5, "", "\ud800", "9999-99-99T99:99:99Z", [], [None], [[]], {}, {"name": {}}]


def read_as_a_revision(manifest):
    return [(each.ref, each.is_kept, each.is_hook, each.body) for each in ManifestReader().read(manifest)]


def misshapen(random, value):
    if random.random() < 0.04:
        return random.choice(MISFITS)
    if isinstance(value, dict):
        return {key: misshapen(random, inner) for key, inner in value.items()}
    return [misshapen(random, inner) for inner in value] if isinstance(value, list) else value


def record(random):
    stamp = "2024-01-01T00:00:00Z"
    raw = json.dumps(misshapen(random, {
        "name": "shop", "namespace": "apps", "manifest": document(random),
        "info": {"status": "deployed", "first_deployed": stamp, "last_deployed": stamp, "deleted": ""},
        "hooks": [{"manifest": "kind: Job", "events": ["test"], "last_run": {"phase": "", "started_at": stamp}}],
        "chart": {"files": [{"name": "crds/a.yaml", "data": base64.b64encode(random.randbytes(3)).decode()}]},
    })).encode()
    raw = bytearray(gzip.compress(raw, mtime=0) if random.random() < 0.7 else raw)
    if random.random() < 0.3:
        start = random.randrange(len(raw))
        raw[start:start + random.choice([1, 1, len(raw)])] = random.randbytes(1)
    return {"data": {"release": base64.b64encode(raw).decode()}}


@pytest.mark.parametrize("read", [read_as_a_revision, objects_in])
def test_a_damaged_manifest_is_read_or_refused_at_one_of_its_lines(read):
    random, endings = Random(SEED), Counter()
    for _ in range(ROUNDS):
        manifest = damaged(random, document(random))
        try:
            json.dumps(read(manifest))  # what is read may be sent to a server
            endings["read"] += 1
        except ManifestError as error:
            assert 1 <= error.line <= manifest.count("\n") + 1, repr(manifest)
            assert "decoy" not in str(error) and str(error).isprintable(), repr(manifest)
            endings["refused"] += 1
    assert min(endings["read"], endings["refused"]) > ROUNDS / 20


def test_a_damaged_record_is_read_or_refused():
    random, endings = Random(SEED), Counter()
    for _ in range(ROUNDS):
        try:
            revision = read_revision(RECORD, record(random), ManifestReader())
        except RecordError:
            endings["refused"] += 1
            continue
        assert revision.release.name == "shop" and isinstance(revision.status, str)
        assert all(isinstance(part, str) for entry in revision.entries for part in entry.document.ref[1:])
        endings["read"] += 1
    assert min(endings["read"], endings["refused"]) > ROUNDS / 20
