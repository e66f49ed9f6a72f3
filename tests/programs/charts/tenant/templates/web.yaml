apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "labels" . }}
spec:
  selector:
    matchLabels: {{ include "labels" . }}
  template:
    metadata:
      labels: {{ include "labels" . }}
    spec:
      containers:
      - {name: web, image: "images.test/web:1"}
---
{{- if .Values.scaler.enabled }}
apiVersion: programs.test/v1
kind: Scaler
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "labels" . }}
spec: {target: {{ .Release.Name }}, hpaName: {{ .Release.Name }}, min: 2, max: 50, adopt: {{ .Values.scaler.adopt }}}
{{- else }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "labels" . }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ .Release.Name }}}
  maxReplicas: {{ .Values.maxReplicas }}
{{- end }}
