{{/* The pod's own cluster and the further ones, each with the Prometheus that it reads and the folder of that one's token and authority. */}}
{{- define "trainwatch.clusters" -}}
{{- $own := dict "address" .Values.prometheus "folder" "/etc/trainwatch" }}
{{- $all := list (merge (dict "name" .Values.clusterName "selector" .Values.prometheus.selector) $own) }}
{{- range .Values.furtherClusters }}
{{- $given := .prometheus | default dict }}
{{- $source := dict "address" $given "folder" (print "/etc/trainwatch/clusters/" .name) }}
{{- if and $given.selector (not $given.url) }}{{ $source = $own }}{{ end }}
{{- $all = append $all (merge (dict "name" .name "selector" $given.selector) $source) }}
{{- end }}
{{- dict "all" $all | toJson }}
{{- end }}

{{/* With further clusters every value names its own, so that no token goes to another's address. */}}
{{- define "trainwatch.clusterSettings" -}}
{{- $lists := dict }}
{{- range (include "trainwatch.clusters" . | fromJson).all }}
{{- $prefix := empty $.Values.furtherClusters | ternary "" (print .name "=") }}
{{- $values := dict "URL" .address.url "SELECTOR" .selector }}
{{- if .address.tokenSecret }}{{ $_ := set $values "TOKEN_FILE" (print .folder "/prometheus-token/token") }}{{ end }}
{{- if .address.caConfigMap }}{{ $_ := set $values "CA_FILE" (print .folder "/prometheus-ca/ca.crt") }}{{ end }}
{{- range $flag, $value := $values }}
{{- if $value }}{{ $_ := set $lists $flag (append (get $lists $flag | default list) (print $prefix $value)) }}{{ end }}
{{- end }}
{{- end }}
{{- range $flag, $list := $lists }}
PROMETHEUS_{{ $flag }}: {{ join "," $list | quote }}
{{- end }}
{{- with .Values.furtherClusters }}
{{- $contexts := list "in-cluster" }}
{{- $files := list }}
{{- range . }}
{{- if .context }}{{ $contexts = append $contexts (print .name "=" .context) }}{{ end }}
{{- $files = append $files (printf "%s=/etc/trainwatch/clusters/%s/kubeconfig/%s" .name .name (.key | default "kubeconfig")) }}
{{- end }}
CONTEXT: {{ join "," $contexts | quote }}
KUBECONFIG: {{ join "," $files | quote }}
{{- end }}
{{- end }}

{{/* A whole Secret is mounted, so that its kubeconfig can name a token file beside it, and a new token arrives without a restart. */}}
{{- define "trainwatch.clusterVolumes" -}}
{{- $all := list }}
{{- range $index, $cluster := .Values.furtherClusters }}
{{- $sources := dict "kubeconfig" (dict "secret" (dict "secretName" .secret)) }}
{{- with (.prometheus).tokenSecret }}{{ $_ := set $sources "prometheus-token" (dict "secret" (dict "secretName" .)) }}{{ end }}
{{- with (.prometheus).caConfigMap }}{{ $_ := set $sources "prometheus-ca" (dict "configMap" (dict "name" .)) }}{{ end }}
{{- range $part, $source := $sources }}
{{- $path := printf "/etc/trainwatch/clusters/%s/%s" $cluster.name $part }}
{{- $all = append $all (dict "name" (printf "cluster-%d-%s" $index $part) "path" $path "source" $source) }}
{{- end }}
{{- end }}
{{- dict "all" $all | toJson }}
{{- end }}

{{/* Of a size such as 1.5GB or 2Gi. */}}
{{- define "trainwatch.bytes" -}}
{{- $bytes := float64 (regexFind "^[0-9.]+" .) }}
{{- range until (get (dict "K" 1 "M" 2 "G" 3 "T" 4) (upper (regexFind "[kKMGT]" .))) }}
{{- $bytes = mulf $bytes (contains "i" $ | ternary 1024 1000) }}
{{- end }}
{{- printf "%.0f" $bytes }}
{{- end }}
