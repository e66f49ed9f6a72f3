apiVersion: apps/v1
kind: Deployment
metadata:
  name: hub
  labels: {{ include "labels" . }}
spec:
  selector:
    matchLabels: {{ include "labels" . }}
  template:
    metadata:
      labels: {{ include "labels" . }}
    spec:
      serviceAccountName: hub
      containers:
      - name: hub
        image: images.test/k8s-hub:4
        args: [jupyterhub, --config, /etc/jupyterhub/jupyterhub_config.py]
        env:
        - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        volumeMounts:
        - {name: config, mountPath: /etc/jupyterhub}
        - {name: database, mountPath: /srv/jupyterhub}
      volumes:
      - {name: config, configMap: {name: hub}}
      - {name: database, persistentVolumeClaim: {claimName: hub-db-dir}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hub-db-dir
  labels: {{ include "labels" . }}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: Service
metadata:
  name: hub
  labels: {{ include "labels" . }}
spec:
  selector: {{ include "labels" . }}
  ports: [{port: 8081}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hub
  labels: {{ include "labels" . }}
data:
  jupyterhub_config.py: |
    import os

    c.KubeSpawner.namespace = os.environ["POD_NAMESPACE"]
    c.KubeSpawner.image = "images.test/notebook:1"
    c.KubeSpawner.common_labels = {
        "app.kubernetes.io/name": "jupyterhub",
        "app.kubernetes.io/instance": "{{ .Release.Name }}",
        "app.kubernetes.io/managed-by": "kubespawner",
        "helm.sh/chart": "{{ .Chart.Name }}-{{ .Chart.Version }}",
    }
    c.KubeSpawner.storage_pvc_ensure = True
    c.KubeSpawner.storage_capacity = "1Gi"
    c.KubeSpawner.volumes = [{"name": "home", "persistentVolumeClaim": {"claimName": "{pvc_name}"}}]
    c.KubeSpawner.volume_mounts = [{"name": "home", "mountPath": "/home/jovyan"}]
