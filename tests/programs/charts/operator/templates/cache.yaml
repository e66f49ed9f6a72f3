{{- if .Values.cache }}
apiVersion: programs.test/v1
kind: Cache
metadata:
  name: {{ .Values.cache }}
  labels: {{ include "labels" . }}
spec:
  replicas: 2
  storage: 1Gi
  secretName: {{ .Values.cache }}-auth
{{- end }}
