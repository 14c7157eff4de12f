{{/* Values that do not go together. This template makes no object. */}}
{{- with .Values }}
{{- if not .image.repository }}
  {{- fail "Set image.repository to where you pushed the image." }}
{{- end }}
{{- if and (or .ingress.enabled .httpRoute.enabled) (not .signIn.enabled) }}
  {{- fail "An Ingress or HTTPRoute needs signIn.enabled. Without sign-in, anyone would have Trainwatch's rights." }}
{{- end }}
{{- if and .httpRoute.enabled (not .httpRoute.parentRefs) }}
  {{- fail "httpRoute.parentRefs must name a Gateway." }}
{{- end }}
{{- if .signIn.enabled }}
  {{- if .kubeflow.enabled }}
    {{- fail "Choose signIn or kubeflow. Kubeflow's gateway has its own sign-in." }}
  {{- end }}
  {{- if not (and .url .signIn.issuerUrl .signIn.clientId .signIn.existingSecret) }}
    {{- fail "signIn needs url, signIn.issuerUrl, signIn.clientId and signIn.existingSecret." }}
  {{- end }}
  {{- if trimSuffix "/" (urlParse .url).path }}
    {{- fail "With signIn, url must have no path. Give Trainwatch a host name of its own." }}
  {{- end }}
{{- end }}
{{- range .signIn.extraArgs }}
  {{- if regexMatch "^--(skip-auth|trusted-ip|pass-user-headers|config|alpha-config|insecure-oidc)" . }}
    {{- fail (print "signIn.extraArgs may not contain " . ". It could let people in without sign-in, or under another name.") }}
  {{- end }}
{{- end }}
{{- range .extraArgs }}
  {{- if regexMatch "^--(host|port|auth|allow-unauthenticated-network-access|userid-header|groups-header|metrics-host|metrics-port)(=|$)" . }}
    {{- fail (print "extraArgs may not contain " . ". The chart sets the ports and the sign-in: use signIn or kubeflow.") }}
  {{- end }}
{{- end }}
{{- if and .deleteAndRunAgain.enabled (not .actions.enabled) }}
  {{- fail "deleteAndRunAgain needs actions.enabled." }}
{{- end }}
{{- if and (ne .reclaim.mode "off") (not .reclaim.namespaces) }}
  {{- fail "reclaim needs reclaim.namespaces. For every namespace, give '*'." }}
{{- end }}
{{- if and (eq .reclaim.mode "on") (not .actions.enabled) }}
  {{- fail "reclaim.mode 'on' needs actions.enabled. The mode report writes nothing." }}
{{- end }}
{{- if and (or .prometheus.tokenSecret .prometheus.caConfigMap) (not .prometheus.url) }}
  {{- fail "prometheus.tokenSecret and prometheus.caConfigMap need prometheus.url." }}
{{- end }}
{{- end }}
