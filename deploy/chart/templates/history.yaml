{{- if and (include "trainwatch.mountsHistory" .) (not .Values.history.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "trainwatch.metadata" . | nindent 2 }}
  annotations:
    # The records of deleted jobs exist nowhere else.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.history.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.history.volumeSize }}
{{- end }}
