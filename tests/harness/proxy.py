"""A proxy on loopback in front of a real API server: to count, delay and break requests, or to act between two.

    with Proxy(scene.plane) as proxy:
        proxy.on("DELETE", "/configmaps/", reset, times=1)
        scene.gc("app", "--yes", env=scene.kubeconfig(proxy.config(scene.ns)), removes=[...])

A fault is a function of an `Exchange`. If it neither answers nor hangs up, the request goes on to the server.
"""

import gzip
import json
import re
import socket
import ssl
import struct
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

import urllib3

from tests.harness.control_plane import HOST

_OF_ONE_HOP = {"connection", "content-length", "host", "transfer-encoding"}


class Request(NamedTuple):
    method: str
    path: str  # with its query
    agent: str

    @property
    def is_ours(self):
        """Helm may use the proxy too."""
        return self.agent.startswith("release-gc/")


class Proxy:
    """`requests` lists all that arrived, and `most_at_once` is how many were open together. `delay` is in seconds."""

    def __init__(self, plane, delay=0):
        self.plane, self.delay = plane, delay
        self.requests = []
        self.faulted = []
        self.most_at_once = 0
        self.rules = []  # each takes a Request, and returns a fault or None
        self.closing = threading.Event()
        self._open = 0
        self._lock = threading.Lock()

    def __enter__(self):
        self.upstream = urllib3.PoolManager(ca_certs=str(self.plane.ca_file), maxsize=32, retries=False)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.plane.ca.issue_cert(HOST).configure_cert(self.tls)
        self._listener = _Listener((HOST, 0), Exchange)
        self._listener.proxy = self
        self.server = f"https://{HOST}:{self._listener.server_port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._listener.shutdown()
        self._listener.server_close()
        self.upstream.clear()

    def config(self, namespace=None, user=None):
        """A kubeconfig that leads through the proxy. Only a token gets through it, not a client certificate."""
        config = self.plane.config(user, namespace)
        config["clusters"][0]["cluster"]["server"] = self.server
        return config

    def on(self, method, pattern, fault, times=None, skip=0, helms_too=False):
        """Apply `fault` to the tool's requests whose path has the regular expression; by default to all of them."""
        seen = count(-skip)

        def rule(request):
            if (helms_too or request.is_ours) and request.method == method and re.search(pattern, request.path):
                number = next(seen)
                return fault if number >= 0 and (times is None or number < times) else None
        self.rules.append(rule)

    def arrive(self, request):
        with self._lock:
            self.requests.append(request)
            self._open += 1
            self.most_at_once = max(self.most_at_once, self._open)
            faults = [fault for rule in self.rules if (fault := rule(request))]
            self.faulted += [request] if faults else []
        return faults

    def leave(self):
        with self._lock:
            self._open -= 1


class _Listener(ThreadingHTTPServer):
    request_queue_size = 64

    def finish_request(self, request, client_address):
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The client may be killed at any moment, and the server may end before us.
        with suppress(OSError, urllib3.exceptions.HTTPError), self.proxy.tls.wrap_socket(request, True) as secured:
            super().finish_request(secured, client_address)


class Exchange(BaseHTTPRequestHandler):
    """One request. A fault may change `path` and `headers`, `fetch` the server's answer, `answer` or `hang_up`."""

    protocol_version = "HTTP/1.1"

    def relay(self):
        self.proxy, self.is_over = self.server.proxy, False
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        faults = self.proxy.arrive(Request(self.command, self.path, self.headers.get("User-Agent", "")))
        try:
            self.proxy.closing.wait(self.proxy.delay)
            for fault in faults:
                if not self.is_over:
                    fault(self)
            if not self.is_over and "watch=true" in self.path:
                self._stream(self.fetch(preload_content=False))
            elif not self.is_over:
                self.pass_on(self.fetch())
        finally:
            self._end()

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def fetch(self, **options):
        headers = urllib3.HTTPHeaderDict(_end_to_end(self.headers))
        return self.proxy.upstream.urlopen(self.command, self.proxy.plane.server + self.path, body=self.body or None,
                                           headers=headers, redirect=False, decode_content=False, **options)

    def pass_on(self, reply, length=None):
        self.answer(reply.status, reply.data, _end_to_end(reply.headers), length)

    def answer(self, status, body, headers=(), length=None):
        """With `length`, only so much of the announced body is sent."""
        self._end()  # before the client can send its next request
        self._send_head(status, [*headers, ("Content-Length", str(len(body)))])
        self.wfile.write(body[:length])
        self.close_connection |= length is not None

    def hang_up(self):
        self._end()
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True

    def log_message(self, *_):
        pass

    def _end(self):
        if not self.is_over:
            self.is_over = True
            self.proxy.leave()

    def _send_head(self, status, headers):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, reply):
        self.close_connection = True
        with reply:
            self._send_head(reply.status, [*_end_to_end(reply.headers), ("Connection", "close")])
            for chunk in reply.stream(None, decode_content=False):
                self.wfile.write(chunk)


def _end_to_end(headers):
    return [(name, value) for name, value in headers.items() if name.lower() not in _OF_ONE_HOP]


def status(code, reason="", retry_after=None):
    """The fault of answering as an API server in trouble does."""
    body = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": reason, "code": code,
            "message": f"injected {code}"}
    headers = [("Content-Type", "application/json"), *([("Retry-After", str(retry_after))] if retry_after else [])]
    return lambda exchange: exchange.answer(code, json.dumps(body).encode(), headers)


def html_404(exchange):
    exchange.answer(404, b"<html><h1>404 Not Found</h1></html>", [("Content-Type", "text/html")])


def reset(exchange):
    exchange.hang_up()


def stall(exchange):
    exchange.proxy.closing.wait()
    exchange.hang_up()


def cut_off(exchange):
    """The server acts, and the connection ends halfway through its answer."""
    reply = exchange.fetch()
    exchange.pass_on(reply, length=len(reply.data) // 2)


def half_a_body(exchange):
    """The same behind a buffering proxy, where only the JSON shows that something is missing."""
    reply = exchange.fetch()
    body = gzip.decompress(reply.data) if reply.headers.get("Content-Encoding") == "gzip" else reply.data
    exchange.answer(reply.status, body[:len(body) // 2], [("Content-Type", "application/json")])


def lose_answer(exchange):
    """The server acts, and the client never hears of it."""
    exchange.fetch()
    exchange.hang_up()
