{{- if and (include "trainwatch.mountsHistory" .) (not .Values.history.existingClaim) (not (include "trainwatch.hasSeveralReplicas" .)) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "trainwatch.metadata" . | nindent 2 }}
  annotations:
    # The records of deleted jobs exist nowhere else.
    helm.sh/resource-policy: keep
spec:
  {{- include "trainwatch.claim" . | nindent 2 }}
{{- end }}
