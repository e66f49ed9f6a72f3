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
      serviceAccountName: {{ .Release.Name }}
      containers:
      - name: operator
        image: images.test/cache-operator:1
        args: [kopf, run, --module, cache_operator, --all-namespaces, --standalone]
