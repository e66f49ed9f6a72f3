"""One request: authentication, retries, and a strict reading of the answer."""

from __future__ import annotations

import itertools
import json
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, urlsplit

import urllib3

from release_gc import __version__
from release_gc.kube.errors import ApiError, Conflict, Forbidden, NotFound
from release_gc.kube.kubeconfig import Connection
from release_gc.kube.proxies import is_loopback
from release_gc.kube.throttle import Throttle
from release_gc.model.errors import Refusal
from release_gc.model.fields import Json, mapping, text, texts
from release_gc.text.documents import as_json_and_yaml

if TYPE_CHECKING:
    from release_gc.kube.credentials import Credential

JSON = "application/json"


class Patience(NamedTuple):
    attempts: int
    longest_read: float
    longest_pause: float


PATIENT = Patience(5, float("inf"), 30)
# For reads that someone's dead API or conversion webhook can stall: they may cost seconds, not minutes.
BRIEF = Patience(3, 5, 2)


class _Transient(Exception):
    def __init__(self, error: ApiError, pause: float = 0, stalled: bool = False) -> None:
        self.error, self.pause, self.stalled = error, pause, stalled


class Client:
    def __init__(self, connection: Connection, log: Callable[[str], None]) -> None:
        # Here, so that a run with no cluster never loads the library.
        from release_gc.kube.credentials import Credentials
        from release_gc.kube.transport import open_pool

        self.connection = connection
        self._open_pool = open_pool
        self._server = _checked_server(connection)
        self._log = log
        self._credentials = Credentials(connection)
        self._throttle = Throttle(connection.flags.qps, connection.flags.burst)
        self._pools: dict[bytes, urllib3.PoolManager] = {}
        self._lock = threading.Lock()
        self._date = ("", 0.0)
        self._headers = _fixed_headers(connection.user)
        # kubectl sends no credentials without TLS. On loopback nobody else can read them.
        self._sends_credentials = self._server.startswith("https:") or is_loopback(self._server)

    def now(self) -> float:
        """The server's clock, which is the one that its timestamps come from."""
        header, received = self._date
        with suppress(TypeError, ValueError):
            return parsedate_to_datetime(header).timestamp() + time.monotonic() - received
        return time.time()

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        accept: str = JSON,
        content_type: str = JSON,
        patience: Patience = PATIENT,
    ) -> Json:
        """Repeating is safe: every write carries a precondition, or is the same when done twice."""
        headers = self._headers.copy()
        headers["Accept"] = accept
        payload = None if body is None else as_json_and_yaml(body).encode()
        if payload:
            headers["Content-Type"] = content_type
        for attempt in itertools.count(1):
            try:
                return _read_answer(self._authenticated(method, path, payload, headers, patience))
            except _Transient as transient:
                if attempt >= (2 if transient.stalled else patience.attempts):
                    raise transient.error from None
                time.sleep(min(transient.pause or 0.1 * 2**attempt, patience.longest_pause))
        raise AssertionError

    def _authenticated(
        self, method: str, path: str, payload: bytes | None, headers: urllib3.HTTPHeaderDict, patience: Patience
    ) -> urllib3.BaseHTTPResponse:
        credential = self._credentials.current()
        response = self._send(method, path, payload, headers, credential, patience)
        if response.status == 401:
            response = self._send(method, path, payload, headers, self._credentials.renew(credential), patience)
        if response.status == 401:
            context = self.connection.context
            raise ApiError(f'the server rejected the credentials of context "{context}"; log in again', 401)
        return response

    def _send(
        self,
        method: str,
        path: str,
        payload: bytes | None,
        headers: urllib3.HTTPHeaderDict,
        credential: Credential,
        patience: Patience,
    ) -> urllib3.BaseHTTPResponse:
        if credential.authorization and self._sends_credentials:
            headers["Authorization"] = credential.authorization
        seconds = min(self.connection.flags.request_timeout, patience.longest_read)
        self._throttle.wait()
        started = time.monotonic()
        try:
            response = self._pool(credential).urlopen(
                method,
                self._server + path,
                body=payload,
                headers=headers,
                redirect=False,
                timeout=urllib3.Timeout(connect=min(seconds, 10), read=seconds),
            )
        except (urllib3.exceptions.HTTPError, OSError) as error:
            self._log(f"{method} {path} failed after {time.monotonic() - started:.3f}s")
            raise self._no_answer(error) from None
        self._date = (response.headers.get("Date", ""), time.monotonic())
        self._log(f"{method} {path} {response.status} {len(response.data)} B {time.monotonic() - started:.3f}s")
        return response

    def _pool(self, credential: Credential) -> urllib3.PoolManager:
        certificate = credential.certificate
        with self._lock:  # a renewed certificate needs new connections
            if certificate not in self._pools:
                self._pools[certificate] = self._open_pool(self.connection, credential.configuration)
            return self._pools[certificate]

    def _no_answer(self, error: Exception) -> Exception:
        cause = re.sub(r"<[^>]*>|\w+Connection(Pool)?\([^)]*\): ?", "", str(error)).strip(" :,")
        failure = ApiError(f"no answer from {self._server}: {cause}")
        return failure if "CERTIFICATE_VERIFY" in cause else _Transient(failure, stalled="timed out" in cause)


def _checked_server(connection: Connection) -> str:
    with suppress(ValueError):
        parts = urlsplit(connection.server)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return connection.server
    raise Refusal(f'the server of context "{connection.context}" is not an http or https URL')


def _fixed_headers(user: Json) -> urllib3.HTTPHeaderDict:
    if not text(user, "as") and (texts(user, "as-groups") or text(user, "as-uid")):
        raise Refusal("impersonating a group or a UID needs a user too; add --as")
    extras = mapping(user, "as-user-extra")
    pairs = [
        ("User-Agent", f"release-gc/{__version__}"),
        ("Accept-Encoding", "gzip"),
        ("Impersonate-User", text(user, "as")),
        ("Impersonate-Uid", text(user, "as-uid")),
        *(("Impersonate-Group", group) for group in texts(user, "as-groups")),
        *((f"Impersonate-Extra-{quote(key, safe='')}", value) for key in extras for value in texts(extras, key)),
    ]
    if not all(value.isprintable() for _, value in pairs):
        raise Refusal("the user or group to impersonate holds a control character")
    return urllib3.HTTPHeaderDict([(key, value.encode().decode("latin-1")) for key, value in pairs if value])


def _read_answer(response: urllib3.BaseHTTPResponse) -> Json:
    status = response.status
    try:
        answer = json.loads(response.data)
    except (ValueError, RecursionError):
        answer = None
    if 200 <= status < 300 and isinstance(answer, dict):
        return answer
    retry_after = response.headers.get("Retry-After", "")
    pause = float(retry_after) if retry_after.isdecimal() else 0
    if text(answer, "kind") != "Status":  # a proxy's page or a cut-off body proves nothing
        raise _Transient(ApiError(f"HTTP {status}, with a body that is not from the Kubernetes API", status), pause)
    message = text(answer, "message") or f"HTTP {status}"
    if status == 404 and text(answer, "reason") == "NotFound" and text(answer, "details", "name"):
        raise NotFound(message, status)
    if status == 429 or status >= 500:
        raise _Transient(ApiError(message, status), pause)
    raise {403: Forbidden, 409: Conflict}.get(status, ApiError)(message, status)
