{{/* Trainwatch's flags, by their variables. An empty one is left out. */}}
{{- define "trainwatch.settings" -}}
{{- with .Values }}
HOST: {{ .kubeflow.enabled | ternary "0.0.0.0" "127.0.0.1" }}
PORT: '3000'
CLUSTER_NAME: {{ .clusterName | quote }}
READ_ONLY: {{ not .actions.enabled | quote }}
LOGS: {{ .logs.enabled | ternary "on" "off" | quote }}
{{- if eq (include "trainwatch.auth" $) "none" }}
AUTH: none
{{- end }}
{{- if .signIn.enabled }}
AUTH: header
ALLOWED_HOST: {{ include "trainwatch.host" $ | quote }}
{{- /* oauth2-proxy overwrites both headers. It puts the claim of --oidc-email-claim into the first. */}}
USERID_HEADER: x-forwarded-email
GROUPS_HEADER: {{ if .signIn.groupsClaim }}x-forwarded-groups{{ end }}
ADD_USER_PREFIX: {{ include "trainwatch.userPrefix" .signIn | quote }}
ADD_GROUP_PREFIX: {{ .signIn.groupsPrefix | quote }}
{{- end }}
{{- if .kubeflow.enabled }}
AUTH: header
USERID_HEADER: {{ .kubeflow.userHeader | quote }}
GROUPS_HEADER: {{ .kubeflow.groupsHeader | quote }}
{{- end }}
METRICS_HOST: {{ .monitoring.enabled | ternary "0.0.0.0" "127.0.0.1" }}
METRICS_PORT: {{ if .monitoring.enabled }}'9090'{{ end }}
RUN_AGAIN_AS_SERVER: {{ if and .deleteAndRunAgain.enabled .deleteAndRunAgain.runAgainAsServer }}'true'{{ end }}
{{- if ne (toString .history.enabled) "false" }}
{{- /* A folder of its own: the top of a volume belongs to root, and holds lost+found. */}}
HISTORY: /var/lib/trainwatch/history
HISTORY_DAYS: {{ int .history.days | quote }}
HISTORY_SIZE: {{ .history.maxSize | quote }}
{{- else }}
HISTORY: 'off'
{{- end }}
{{- if ne .reclaim.mode "off" }}
RECLAIM: {{ .reclaim.mode | quote }}
RECLAIM_NAMESPACE: {{ join "," .reclaim.namespaces | quote }}
RECLAIM_AFTER: {{ .reclaim.after | quote }}
RECLAIM_ALSO: {{ join "," .reclaim.also | quote }}
RECLAIM_MAX_JOBS: {{ int .reclaim.maxJobs | quote }}
{{- end }}
PUBLIC_URL: {{ .url | quote }}
{{- with .notifications }}
ALERTMANAGER_URL: {{ join "," .alertmanagerUrls | quote }}
NOTIFY_QUOTES: {{ if .quotes }}'true'{{ end }}
{{- end }}
{{- end }}
{{- include "trainwatch.clusterSettings" . }}
{{- end }}
