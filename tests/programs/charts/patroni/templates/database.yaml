apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "labels" . }}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  serviceName: {{ .Release.Name }}-config
  selector:
    matchLabels: {{ include "selector" . }}
  template:
    metadata:
      labels: {{ include "selector" . }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
      - name: database
        image: images.test/postgres-ha:17
        command:
        - /bin/sh
        - -c
        - |
          set -e
          umask 0077
          export PATRONI_NAME="$POD_NAME"
          exec patroni /etc/patroni/patroni.yaml
        env:
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: PATRONI_SCOPE, value: {{ .Release.Name }}}
        - {name: PATRONI_KUBERNETES_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        - {name: PATRONI_KUBERNETES_POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        - {name: PATRONI_KUBERNETES_LABELS, value: "{application: patroni}"}
        - {name: PATRONI_KUBERNETES_USE_ENDPOINTS, value: "{{ .Values.useEndpoints }}"}
        - {name: PATRONI_KUBERNETES_CONTEXT, value: test}
        - name: PATRONI_SUPERUSER_PASSWORD
          valueFrom: {secretKeyRef: {name: {{ .Release.Name }}-credentials, key: password}}
        volumeMounts:
        - {name: storage, mountPath: /var/lib/postgresql}
  volumeClaimTemplates:
  - metadata: {name: storage}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}
---
# Made once, so that an upgrade does not change the password.
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-credentials
  labels: {{ include "labels" . }}
  annotations: {helm.sh/hook: pre-install}
stringData:
  password: {{ randAlphaNum 16 | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "labels" . }}
spec:
  ports: [{port: 5432}]
  {{- if not .Values.useEndpoints }}
  selector: {application: patroni, cluster-name: {{ .Release.Name }}, role: primary}
  {{- end }}
