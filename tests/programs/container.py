"""A Pod's first container as a local process, in a folder of its own."""

import base64
import json
import os
import re
import time

from tests.harness.processes import Server
from tests.programs import images


class Container:
    """Its only way to a cluster is a kubeconfig with a token that is bound to the Pod."""

    def __init__(self, plane, pod, commands, folder):
        self._api = plane.api
        self._pod = pod
        self._spec = pod["spec"]["containers"][0]
        self._ns = pod["metadata"]["namespace"]
        self._folder = folder
        self._kill_at = None
        (folder / "bin").mkdir(parents=True)
        for name, line in commands.items():
            (folder / "bin" / name).touch(mode=0o755)
            (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {line} "$@"\n')
        (folder / "kubeconfig").touch(mode=0o600)
        (folder / "kubeconfig").write_text(json.dumps(plane.config({"token": self._token()}, self._ns)))
        env = {**{entry["name"]: self._value(entry) for entry in self._spec.get("env", [])},
               "PATH": f"{folder / 'bin'}{os.pathsep}{os.defpath}", "HOME": str(folder),
               "KUBECONFIG": str(folder / "kubeconfig"), "HOSTNAME": pod["metadata"]["name"]}
        argv = [re.sub(r"\$\((\w+)\)", lambda use: env.get(use[1], use[0]), word)
                for word in (*self._spec.get("command", []), *self._spec.get("args", []))]
        for mount_path, local_path in self._mount_config_maps():
            argv = [word.replace(mount_path, str(local_path)) for word in argv]
        self.process = Server(argv, folder / f"{pod['metadata']['name']}.log", env)

    @classmethod
    def start(cls, plane, kubernetes, pod, folder):
        """None if the Pod's image holds no program."""
        commands = images.commands(pod["spec"]["containers"][0]["image"], kubernetes)
        return cls(plane, pod, commands, folder) if commands else None

    @property
    def shutting_down(self):
        return self._kill_at is not None

    def shut_down(self, grace_seconds):
        """SIGTERM at the first call, and SIGKILL once the time is up. Returns whether it has ended."""
        if not self.shutting_down:
            self._kill_at = time.monotonic() + grace_seconds
            self.process.ask_to_end()
        if self.process.ended or time.monotonic() >= self._kill_at:
            self.process.stop()
        return self.process.ended

    def _token(self):
        path = self._api.resource("ServiceAccount").path(self._ns, self._pod["spec"]["serviceAccountName"])
        bound = {"apiVersion": "v1", "kind": "Pod", **{key: self._pod["metadata"][key] for key in ("name", "uid")}}
        return self._api.request("POST", f"{path}/token", {"spec": {"boundObjectRef": bound}})["status"]["token"]

    def _value(self, entry):
        source = entry.get("valueFrom", {})
        if field := source.get("fieldRef"):
            section, key = field["fieldPath"].split(".")
            return self._pod[section][key]
        if secret := source.get("secretKeyRef"):
            return base64.b64decode(self._api.get("Secret", secret["name"], self._ns)["data"][secret["key"]]).decode()
        return entry.get("value", "")

    def _mount_config_maps(self):
        sources = {volume["name"]: volume.get("configMap") for volume in self._pod["spec"].get("volumes", [])}
        for mount in self._spec.get("volumeMounts", []):
            if source := sources.get(mount["name"]):
                local_path = self._folder / mount["name"]
                local_path.mkdir()
                for name, text in self._api.get("ConfigMap", source["name"], self._ns)["data"].items():
                    (local_path / name).write_text(text)
                yield mount["mountPath"], local_path
