{{- if include "trainwatch.hasSeveralReplicas" . }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "trainwatch.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  {{- /* A replica that is not ready must never block the drain of a GPU node. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "trainwatch.selector" . | nindent 6 }}
{{- end }}
