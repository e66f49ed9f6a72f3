"""A chart repository and an OCI registry in one, on loopback, that serve packaged charts named app."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MANIFEST = "application/vnd.oci.image.manifest.v1+json"


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _pages(archives):
    entries = [{"apiVersion": "v2", "name": "app", "version": v, "urls": [f"app-{v}.tgz"]} for v in archives]
    pages = {"/v2/": b"{}", "/index.yaml": json.dumps({"apiVersion": "v1", "entries": {"app": entries}}).encode(),
             "/v2/app/tags/list": json.dumps({"name": "app", "tags": list(archives)}).encode()}
    for version, archive in archives.items():
        config = json.dumps({"apiVersion": "v2", "name": "app", "version": version}).encode()
        first, layer = ({"mediaType": f"application/vnd.cncf.helm.{kind}", "digest": _digest(blob), "size": len(blob)}
                        for kind, blob in (("config.v1+json", config), ("chart.content.v1.tar+gzip", archive)))
        manifest = json.dumps({"schemaVersion": 2, "mediaType": MANIFEST, "config": first, "layers": [layer]}).encode()
        pages[f"/app-{version}.tgz"] = archive
        pages.update({f"/v2/app/blobs/{_digest(blob)}": blob for blob in (config, archive)})
        pages.update({f"/v2/app/manifests/{name}": manifest for name in (version, _digest(manifest))})
    return pages


@contextmanager
def serving(archives):
    """`archives` maps a version to its bytes. It gives HOST:PORT."""
    pages = _pages(archives)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            page = pages.get(self.path.partition("?")[0], b"")
            self.send_response(200 if page else 404)
            self.send_header("Content-Type", MANIFEST if "/manifests/" in self.path else "application/octet-stream")
            self.send_header("Content-Length", str(len(page)))
            self.send_header("Docker-Content-Digest", _digest(page))
            self.end_headers()
            return page

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
