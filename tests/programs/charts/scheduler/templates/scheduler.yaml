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
      - name: kube-scheduler
        image: images.test/kube-scheduler:1
        command: [kube-scheduler, --config=/etc/scheduler/config.yaml]
        volumeMounts:
        - {name: config, mountPath: /etc/scheduler}
      volumes:
      - {name: config, configMap: {name: {{ .Release.Name }}}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "labels" . }}
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    clientConnection: {kubeconfig: kubeconfig}
    leaderElection:
      resourceNamespace: kube-system
      resourceName: {{ .Release.Name }}-lock
    profiles:
    - schedulerName: {{ .Release.Name }}
