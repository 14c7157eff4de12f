{{- $mountsHistory := include "trainwatch.mountsHistory" . -}}
{{- $clusterVolumes := (include "trainwatch.clusterVolumes" . | fromJson).all -}}
{{- $hasSeveral := include "trainwatch.hasSeveralReplicas" . -}}
apiVersion: apps/v1
kind: {{ if $hasSeveral }}StatefulSet{{ else }}Deployment{{ end }}
metadata:
  {{- include "trainwatch.metadata" . | nindent 2 }}
spec:
  {{- if $hasSeveral }}
  replicas: {{ int .Values.replicas }}
  serviceName: {{ include "trainwatch.name" . }}
  podManagementPolicy: Parallel
  {{- if $mountsHistory }}
  volumeClaimTemplates:
    - metadata:
        name: history
      spec:
        {{- include "trainwatch.claim" . | nindent 8 }}
  {{- end }}
  {{- else }}
  replicas: 1
  {{- /* Two pods at once would share one volume. */}}
  strategy:
    type: Recreate
  {{- end }}
  selector:
    matchLabels:
      {{- include "trainwatch.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "trainwatch.selector" . | nindent 8 }}
        {{- if .Values.kubeflow.enabled }}
        sidecar.istio.io/inject: 'true'
        {{- end }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "trainwatch.name" . }}
      enableServiceLinks: false
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if $hasSeveral }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "trainwatch.selector" . | nindent 14 }}
      {{- end }}
      securityContext:
        {{- /* The images name their users. OpenShift chooses others, and refuses a pod that asks for one. */}}
        runAsNonRoot: true
        {{- if and $mountsHistory (not (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: trainwatch
          image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{ prepend .Values.extraArgs "serve" | toJson }}
          env:
            {{- range $name, $value := include "trainwatch.settings" . | fromYaml }}
            {{- with $value }}
            - name: TRAINWATCH_{{ $name }}
              value: {{ quote . }}
            {{- end }}
            {{- end }}
            {{- with (.Values.auth).tokenSecret }}
            - name: TRAINWATCH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: {{ quote . }}
                  key: token
            {{- end }}
            {{- range $name, $secret := dict "ALERTMANAGER" (.Values.notifications).alertmanagerSecret "WEBHOOK" (.Values.notifications).webhookSecret }}
            {{- with $secret }}
            - name: TRAINWATCH_{{ $name }}_URL
              valueFrom:
                secretKeyRef:
                  name: {{ quote . }}
                  key: url
            {{- end }}
            {{- end }}
          ports:
            {{- if .Values.kubeflow.enabled }}
            - name: http
              containerPort: 3000
            {{- end }}
            {{- if .Values.monitoring.enabled }}
            - name: metrics
              containerPort: 9090
            {{- end }}
          readinessProbe:
            {{- include "trainwatch.probe" "readyz" | nindent 12 }}
            periodSeconds: 10
            timeoutSeconds: 5
          livenessProbe:
            {{- include "trainwatch.probe" "healthz" | nindent 12 }}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          volumeMounts:
            {{- if $mountsHistory }}
            - name: history
              mountPath: /var/lib/trainwatch
            {{- end }}
            {{- if .Values.prometheus.tokenSecret }}
            - name: prometheus-token
              mountPath: /etc/trainwatch/prometheus-token
            {{- end }}
            {{- if .Values.prometheus.caConfigMap }}
            - name: prometheus-ca
              mountPath: /etc/trainwatch/prometheus-ca
            {{- end }}
            {{- range $clusterVolumes }}
            - name: {{ .name }}
              mountPath: {{ .path }}
            {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "trainwatch.containerSecurity" . | nindent 12 }}
        {{- if .Values.signIn.enabled }}
        - {{ include "trainwatch.signInContainer" . | indent 10 | trim }}
        {{- end }}
      volumes:
        {{- if and $mountsHistory (not $hasSeveral) }}
        - name: history
          persistentVolumeClaim:
            claimName: {{ .Values.history.existingClaim | default (include "trainwatch.name" .) | quote }}
        {{- end }}
        {{- with .Values.prometheus.tokenSecret }}
        - name: prometheus-token
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- range $clusterVolumes }}
        - name: {{ .name }}
          {{- toYaml .source | nindent 10 }}
        {{- end }}
        {{- range $volume, $configMap := dict "prometheus-ca" .Values.prometheus.caConfigMap "provider-ca" .Values.signIn.caConfigMap }}
        {{- with $configMap }}
        - name: {{ $volume }}
          configMap:
            name: {{ quote . }}
        {{- end }}
        {{- end }}
