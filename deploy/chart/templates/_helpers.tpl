{{- define "trainwatch.name" -}}
{{ contains "trainwatch" .Release.Name | ternary .Release.Name (print .Release.Name "-trainwatch") | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "trainwatch.selector" -}}
app.kubernetes.io/name: trainwatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Ends with the labels, so that more can follow. */}}
{{- define "trainwatch.metadata" -}}
name: {{ include "trainwatch.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "trainwatch.selector" . | nindent 2 }}
{{- end }}

{{- define "trainwatch.url" -}}
{{ .Values.url | default "http://127.0.0.1:3000" | trimSuffix "/" }}/
{{- end }}

{{- define "trainwatch.host" -}}
{{ (urlParse .Values.url).hostname | lower }}
{{- end }}

{{- define "trainwatch.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end }}

{{/* The kubelet's HTTP probes go to the pod's IP address, where Trainwatch may not listen. */}}
{{- define "trainwatch.probe" -}}
exec:
  command: [node, -e, 'http.get(`http://127.0.0.1:${process.env.TRAINWATCH_PORT}/{{ . }}`, (r) => process.exit(r.statusCode === 200 ? 0 : 1))']
{{- end }}

{{/* `helm upgrade --reuse-values` from an older chart has no `auth`. */}}
{{- define "trainwatch.auth" -}}
{{ or .Values.signIn.enabled .Values.kubeflow.enabled | ternary "header" ((.Values.auth).mode | default "token") }}
{{- end }}

{{/* The API server's rule for --oidc-username-prefix. */}}
{{- define "trainwatch.userPrefix" -}}
{{- if eq .userPrefix "-" }}
{{- else if .userPrefix }}{{ .userPrefix }}
{{- else if ne .userClaim "email" }}{{ .issuerUrl }}#
{{- end }}
{{- end }}

{{- define "trainwatch.hasSeveralReplicas" -}}
{{ if gt (int .Values.replicas) 1 }}yes{{ end }}
{{- end }}

{{- define "trainwatch.claim" -}}
accessModes: [ReadWriteOnce]
{{- with .Values.history.storageClass }}
storageClassName: {{ quote . }}
{{- end }}
resources:
  requests:
    storage: {{ .Values.history.volumeSize }}
{{- end }}

{{/* Empty if the history is off, or the pod would wait for ever for a volume that nobody asked for. `helm template` sees no cluster. */}}
{{- define "trainwatch.mountsHistory" -}}
{{- with .Values.history }}
{{- if eq (toString .enabled) "false" }}
{{- else if or .enabled .existingClaim .storageClass (not (lookup "v1" "Namespace" "" "kube-system")) }}yes
{{- else if ((lookup "v1" "PersistentVolumeClaim" $.Release.Namespace (include "trainwatch.name" $)).spec).volumeName }}yes
{{- else if ((lookup "apps/v1" "StatefulSet" $.Release.Namespace (include "trainwatch.name" $)).spec).volumeClaimTemplates }}yes
{{- else }}
{{- range (lookup "storage.k8s.io/v1" "StorageClass" "" "").items }}
{{- range $key, $value := .metadata.annotations }}
{{- if and (hasSuffix "kubernetes.io/is-default-class" $key) (eq $value "true") }}yes{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
