apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "labels" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "labels" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}}
subjects:
- {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "labels" . }}
rules:
- apiGroups: [""]
  resources: [{{ ternary "endpoints" "configmaps" .Values.useEndpoints }}]
  verbs: [create, get, list, patch, update, watch, delete, deletecollection]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, patch, update, watch]
{{- if .Values.useEndpoints }}
- apiGroups: [""]
  resources: [services]
  verbs: [create]
{{- end }}
