"""Parts of kubeconfigs."""

import base64
import json
import sys


def config(name, user=None, server=None, **context):
    return {"current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name, **context}}],
            "clusters": [{"name": name, "cluster": {"server": server or f"https://{name}.test"}}],
            "users": [{"name": name, "user": user or {"token": f"token-of-{name}"}}]}


def oidc(expires):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": expires}).encode()).decode().rstrip("=")
    settings = {"id-token": f"e30.{claims}.c2ln", "refresh-token": "once", "client-id": "kubectl",
                "client-secret": "", "idp-issuer-url": "https://issuer.test"}
    return {"auth-provider": {"name": "oidc", "config": settings}}


def plugin(code, **fields):
    return {"exec": {"command": sys.executable, "args": ["-c", code],
                     "apiVersion": "client.authentication.k8s.io/v1", **fields}}
