"""Helm's records, as both Helms write them and as anyone who can write a Secret might."""

import base64
import gzip
import json
import zlib

import pytest

from release_gc.helm import records
from release_gc.helm.manifests import ManifestReader
from release_gc.helm.records import RecordError, read_revision, record_name
from release_gc.helm.release import Role, current_indexes
from release_gc.model.kinds import CONFIG_MAP, POD, SECRET
from release_gc.model.objects import Obj, Ref


def manifest(name):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n"


def encoded(raw):
    return base64.b64encode(raw).decode()


def release(**changes):
    return {"name": "shop", "namespace": "apps", "info": {"status": "deployed"}, "manifest": manifest("a"), **changes}


def packed(value):
    return gzip.compress(json.dumps(value).encode(), mtime=0)


def stored(raw, kind=SECRET):
    return {"metadata": {}, "data": {"release": encoded(base64.b64encode(raw) if kind == SECRET else raw)}}


def read(body, kind=SECRET):
    record = Obj.of(kind, {"name": "sh.helm.release.v1.shop.v3", "namespace": "storage"})
    return read_revision(record, body, ManifestReader())


@pytest.mark.parametrize("kind", [SECRET, CONFIG_MAP], ids=["Secret", "ConfigMap"])
@pytest.mark.parametrize("raw", [packed(release()), json.dumps(release()).encode()], ids=["gzip", "plain"])
def test_a_release_is_its_name_and_the_namespace_inside_its_record(kind, raw):
    revision = read(stored(raw, kind), kind)
    assert (str(revision.release), revision.number, revision.status) == ("apps/shop", 3, "deployed")
    assert [entry.document.ref.name for entry in revision.entries] == ["a"]


def test_hooks_and_crds_are_declared_in_their_roles():
    hooks = [{"manifest": manifest("ran"), "events": ["pre-install"], "last_run": {"phase": "Succeeded"}},
             {"manifest": manifest("idle"), "events": ["test"], "last_run": {"phase": "", "started_at": ""}}]
    files = [{"name": path, "data": encoded(manifest(name).encode("utf-8-sig"))}
             for path, name in [("crds/deep/a.YML", "crd"), ("crds/README.md", "prose"), ("files/a.yaml", "file")]]
    revision = read(stored(packed(release(hooks=hooks, chart={"files": files}))))
    assert {entry.document.ref.name: entry.role for entry in revision.entries} == {
        "a": Role.MANIFEST, "ran": Role.HOOK, "idle": Role.IDLE_HOOK, "crd": Role.CRDS}


@pytest.mark.parametrize(("stamp", "seconds"), [
    ("", 0), (None, 0), ("0001-01-01T00:00:00Z", 0), ("2024-13-45T00:00:00Z", 0),
    ("1970-01-01T02:01:00.123456789+02:00", 60),
])
def test_times_are_read_as_go_writes_them(stamp, seconds):
    assert read(stored(packed(release(info={"status": "uninstalled", "deleted": stamp})))).deleted == seconds


WHOLE = packed(release())
DAMAGED = {
    "no data": ({}, "empty"),
    "empty": (stored(b""), "empty"),
    "not base64": ({"data": {"release": "abcde"}}, "not base64"),
    "not ASCII": ({"data": {"release": "é"}}, "not base64"),
    "cut in the middle": (stored(WHOLE[:40]), "cut off"),
    "cut before its checksum": (stored(WHOLE[:-8]), "cut off"),
    "wrong checksum": (stored(WHOLE[:-8] + bytes(8)), "damaged"),
    "not gzip": (stored(b"\xff\xfe\x00 rubbish"), "neither gzip nor JSON"),
    "deep": (stored(gzip.compress(b"[" * 200_000)), "neither gzip nor JSON"),
    "wide": (stored(gzip.compress(b"[" + b"{}," * 2_100_000 + b"{}]", 1)), "more values"),
    "a list": (stored(packed([release()])), "not a release"),
    "no status": (stored(packed(release(info="deployed"))), "not a release"),
    "another name": (stored(packed(release(name="till"))), "another name"),
    "manifest": (stored(packed(release(manifest=["a"]))), "wrong shape"),
    "hooks": (stored(packed(release(hooks=["a"]))), "wrong shape"),
    "a hook's manifest": (stored(packed(release(hooks=[{"manifest": {"kind": "Job"}}]))), "wrong shape"),
    "crds": (stored(packed(release(chart={"files": [{"name": "crds/a.yaml", "data": "abcde"}]}))), "not base64"),
}


@pytest.mark.parametrize(("body", "why"), DAMAGED.values(), ids=DAMAGED)
def test_a_damaged_record_is_refused_with_its_reason(body, why):
    with pytest.raises(RecordError, match=why):
        read(body)


def test_inflating_stops_at_32_mib():
    stream = zlib.compressobj(wbits=31)
    # After a full flush a block stands alone, so a gigabyte need not be compressed to be written.
    first, block = (stream.compress(bytes(1 << 20)) + stream.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    with pytest.raises(RecordError, match="inflates past 32 MiB"):
        read(stored(first + block * 1023))


def test_a_record_of_several_pieces_is_read_whole():
    revision = read(stored(packed(release(manifest="#" * (5 << 20) + "\n" + manifest("last")))))
    assert [entry.document.ref.name for entry in revision.entries] == ["last"]


def test_a_manifest_that_cannot_be_parsed_is_a_flaw_with_its_line():
    revision = read(stored(packed(release(manifest=manifest("a") + "---\nkind: a: b\n"))))
    assert "manifest cannot be read (line 6" in revision.flaw


def test_marking_a_record_uninstalled_keeps_the_rest():
    body = records.as_uninstalled(SECRET, stored(packed(release(config={"size": 3}))), now=60)
    revision = read(body)
    assert (revision.status, revision.deleted, revision.manifest) == ("uninstalled", 60, manifest("a"))
    assert (body["metadata"]["labels"]["status"], records.stored_values(SECRET, body)) == ("uninstalled", {"size": 3})


@pytest.mark.parametrize(("kind", "name", "expected"), [
    (SECRET, "sh.helm.release.v1.shop.v2.v10", ("shop.v2", 10)),
    (SECRET, "sh.helm.release.v1.shop", None),
    (POD, "sh.helm.release.v1.shop.v1", None),
])
def test_a_record_is_known_by_its_kind_and_name(kind, name, expected):
    assert record_name(Ref(kind, "apps", name)) == expected


@pytest.mark.parametrize(("statuses", "needed"), [
    ("superseded deployed", [1]), ("deployed failed failed", [0, 2]), ("superseded failed", [0, 1]), ("failed", [0]),
])
def test_a_release_needs_its_last_deployed_and_its_newest_revision(statuses, needed):
    assert current_indexes(statuses.split()) == needed
