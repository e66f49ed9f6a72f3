"""Charts, and Helm's records of them, as files and bytes."""

import base64
import gzip
import json

import yaml


def write_chart(folder, templates, *, crds=(), subcharts=None, name="app"):
    """A template is an object, or text that is taken as it is. `subcharts` maps a name to these arguments."""
    folder.mkdir(parents=True)
    (folder / "Chart.yaml").write_text(yaml.safe_dump({"apiVersion": "v2", "name": name, "version": "0.1.0"}))
    for place, items in {"templates": templates, "crds": crds}.items():
        (folder / place).mkdir()
        for index, item in enumerate(items):
            (folder / place / f"{index:03}.yaml").write_text(item if isinstance(item, str) else to_yaml(item))
    for subchart, arguments in (subcharts or {}).items():
        write_chart(folder / "charts" / subchart, **{"templates": [], **arguments}, name=subchart)
    return folder


def to_yaml(*items):
    # The trip through JSON keeps anchors out where a builder used one dict twice.
    return yaml.safe_dump_all(json.loads(json.dumps(items)), sort_keys=False)


def record_name(release, revision):
    return f"sh.helm.release.v1.{release}.v{revision}"


def history(release, ns=None):
    """The pattern for a release's records, for `removes` or `keeps`."""
    return "/".join(filter(None, ["Secret", ns, record_name(release, "*")]))


def decode_record(stored):
    """The release in a Secret's `data.release`."""
    return json.loads(gzip.decompress(base64.b64decode(base64.b64decode(stored))))


def encode_record(record):
    """A Secret's `data.release`, from a release, or from bytes that stand in for its gzipped JSON."""
    packed = record if isinstance(record, bytes) else gzip.compress(json.dumps(record).encode())
    return base64.b64encode(base64.b64encode(packed)).decode()
