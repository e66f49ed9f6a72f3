apiVersion: v1
kind: ServiceAccount
metadata:
  name: hub
  labels: {{ include "labels" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hub
  labels: {{ include "labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hub}
subjects:
- {kind: ServiceAccount, name: hub, namespace: {{ .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hub
  labels: {{ include "labels" . }}
rules:
- apiGroups: [""]
  resources: [pods, persistentvolumeclaims, secrets, services]
  verbs: [get, watch, list, create, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [get, watch, list]
