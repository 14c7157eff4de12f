{{- if or .Values.signIn.enabled .Values.kubeflow.enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "trainwatch.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "trainwatch.selector" . | nindent 4 }}
  {{- if include "trainwatch.hasSeveralReplicas" . }}
  {{- /* Only the replica that ran an action has the logs that it saved. */}}
  sessionAffinity: ClientIP
  {{- end }}
  ports:
    - name: http
      port: 80
      targetPort: http
{{- end }}
