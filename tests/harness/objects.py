"""The smallest objects that an API server accepts, as dicts.

Every builder takes `labels`, `annotations`, `finalizers` and `owner` (a live object). An object with no `ns`
lands in the scene's namespace. A Service or an account is given as "namespace/name".
"""

from datetime import datetime, timedelta, timezone

KEEP = {"helm.sh/resource-policy": "keep"}
RBAC_GROUP = "rbac.authorization.k8s.io"


def _present(**fields):
    return {key: value for key, value in fields.items() if value is not None}


def _reference(target):
    ns, name = target.split("/")
    return {"namespace": ns, "name": name}


def _claim_spec():
    return {"resources": {"requests": {"storage": "1Mi"}}, "accessModes": ["ReadWriteOnce"]}


def resource(api_version, kind, name, ns=None, *, labels=None, annotations=None, finalizers=None, owner=None, **body):
    """Any object; use it for custom resources."""
    metadata = _present(name=name, namespace=ns, labels=labels, annotations=annotations, finalizers=finalizers,
                        ownerReferences=owner and [reference_to(owner)])
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def reference_to(owner):
    identity = {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True, **identity}


def hook(events="pre-install", delete_policy=None):
    """The annotations that make an object a hook."""
    return _present(**{"helm.sh/hook": events, "helm.sh/hook-delete-policy": delete_policy})


def helm_marks(release, ns):
    """What Helm puts on a release's objects: `config_map("x", **helm_marks("app", ns))`."""
    return {"labels": {"app.kubernetes.io/managed-by": "Helm"},
            "annotations": {"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": ns}}


def namespace(name, **meta):
    return resource("v1", "Namespace", name, **meta)


def config_map(name, ns=None, *, data=None, **meta):
    return resource("v1", "ConfigMap", name, ns, data=data or {"colour": "green"}, **meta)


def secret(name, ns=None, *, password="open-sesame", **meta):
    return resource("v1", "Secret", name, ns, stringData={"password": password}, **meta)


def service_account(name, ns=None, **meta):
    return resource("v1", "ServiceAccount", name, ns, **meta)


def service(name, ns=None, *, type="ClusterIP", **meta):
    spec = {"type": type, "ports": [{"port": 443}], "selector": {"app": name}}
    return resource("v1", "Service", name, ns, spec=spec, **meta)


def claim(name, ns=None, **meta):
    return resource("v1", "PersistentVolumeClaim", name, ns, spec=_claim_spec(), **meta)


def pod_spec(*, image="app", args=None, account=None, config_maps=(), secrets=(), claims=(), **fields):
    """Pass it to a workload as `pod=`. It mounts the named objects; `fields` are added as they are."""
    sources = [*({"configMap": {"name": name}} for name in config_maps),
               *({"secret": {"secretName": name}} for name in secrets),
               *({"persistentVolumeClaim": {"claimName": name}} for name in claims)]
    volumes = [{"name": f"volume-{index}", **source} for index, source in enumerate(sources)]
    container = _present(name="main", image=f"images.test/{image}:1", args=args)
    return {**_present(containers=[container], serviceAccountName=account, volumes=volumes or None), **fields}


def _replicated(name, pod, replicas):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod or pod_spec(image=name)}
    return {"selector": {"matchLabels": {"app": name}}, "template": template, "replicas": replicas}


def pod(name, ns=None, *, pod=None, **meta):
    return resource("v1", "Pod", name, ns, spec=pod or pod_spec(image=name), **meta)


def deployment(name, ns=None, *, pod=None, replicas=1, **meta):
    return resource("apps/v1", "Deployment", name, ns, spec=_replicated(name, pod, replicas), **meta)


def stateful_set(name, ns=None, *, pod=None, replicas=1, **meta):
    """Its claims are named data-NAME-0 and so on."""
    # No Pod ever gets ready, so the default policy would stop at the first.
    spec = {**_replicated(name, pod, replicas), "podManagementPolicy": "Parallel", "serviceName": name,
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": _claim_spec()}]}
    return resource("apps/v1", "StatefulSet", name, ns, spec=spec, **meta)


def job(name, ns=None, *, pod=None, **meta):
    template = {"spec": {**(pod or pod_spec(image=name)), "restartPolicy": "Never"}}
    return resource("batch/v1", "Job", name, ns, spec={"template": template, "backoffLimit": 0}, **meta)


def autoscaler(name, ns=None, *, target, max_replicas=5, **meta):
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": target},
            "maxReplicas": max_replicas}
    return resource("autoscaling/v2", "HorizontalPodAutoscaler", name, ns, spec=spec, **meta)


def lease(name, ns=None, *, holder, renewed_ago=600, **meta):
    renewed = datetime.now(timezone.utc) - timedelta(seconds=renewed_ago)
    spec = _present(holderIdentity=holder, renewTime=renewed.isoformat(timespec="microseconds"),
                    leaseDurationSeconds=15)
    return resource("coordination.k8s.io/v1", "Lease", name, ns, spec=spec, **meta)


def crd(kind, group, *, scope="Namespaced", **meta):
    """Named KINDs.GROUP in lower case. It serves v1, with any content."""
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "schema": {"openAPIV3Schema": anything}, "storage": True, "served": True}
    return resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{names['plural']}.{group}",
                    spec={"names": names, "group": group, "versions": [version], "scope": scope}, **meta)


def webhook(name, *services, mutating=False, resources=("podtemplates",), operations=("CREATE",), **meta):
    """A configuration that refuses `operations` on `resources` while its Services do not answer."""
    rules = [{"operations": list(operations), "resources": list(resources), "apiGroups": ["*"], "apiVersions": ["*"]}]
    entries = [{"name": f"entry-{index}.webhooks.test", "clientConfig": {"service": _reference(target)},
                "rules": rules, "timeoutSeconds": 1, "admissionReviewVersions": ["v1"], "sideEffects": "None"}
               for index, target in enumerate(services)]
    kind = "MutatingWebhookConfiguration" if mutating else "ValidatingWebhookConfiguration"
    return resource("admissionregistration.k8s.io/v1", kind, name, webhooks=entries, **meta)


def api_service(group, service, **meta):
    """Named v1.GROUP."""
    spec = {"service": _reference(service), "group": group, "version": "v1", "insecureSkipTLSVerify": True,
            "versionPriority": 10, "groupPriorityMinimum": 1000}
    return resource("apiregistration.k8s.io/v1", "APIService", f"v1.{group}", spec=spec, **meta)


def rule(group, *resources, verbs=("get", "list", "watch", "create", "update", "delete"), names=None):
    return _present(apiGroups=[group], resources=list(resources), verbs=list(verbs), resourceNames=names)


def role(name, account, *rules, ns=None, **meta):
    """A Role and its binding to `account`, as a list."""
    return _bound("Role", name, ns, account, rules, meta)


def cluster_role(name, account, *rules, **meta):
    """A ClusterRole and its binding to `account`, as a list."""
    return _bound("ClusterRole", name, None, account, rules, meta)


def _bound(kind, name, ns, account, rules, meta):
    binding = {"subjects": [{"kind": "ServiceAccount", **_reference(account)}],
               "roleRef": {"kind": kind, "name": name, "apiGroup": RBAC_GROUP}}
    return [resource(f"{RBAC_GROUP}/v1", kind, name, ns, rules=list(rules), **meta),
            resource(f"{RBAC_GROUP}/v1", f"{kind}Binding", name, ns, **binding, **meta)]
