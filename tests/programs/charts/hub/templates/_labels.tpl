{{- define "labels" -}}
{app.kubernetes.io/name: jupyterhub, app.kubernetes.io/instance: {{ .Release.Name }}, app.kubernetes.io/component: hub}
{{- end }}
