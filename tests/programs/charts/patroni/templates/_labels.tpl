{{- define "selector" -}}
{application: patroni, cluster-name: {{ .Release.Name }}}
{{- end }}
{{- define "labels" -}}
{application: patroni, cluster-name: {{ .Release.Name }}, release: {{ .Release.Name }}, heritage: {{ .Release.Service }}}
{{- end }}
