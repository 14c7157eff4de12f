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
{{- $hasSeveral := include "trainwatch.hasSeveralReplicas" $ }}
{{- if $hasSeveral }}
  {{- if not (or .signIn.enabled .kubeflow.enabled) }}
    {{- fail "More than one replica needs signIn or kubeflow. A port-forward reaches only one pod." }}
  {{- end }}
  {{- if (.notifications).webhookSecret }}
    {{- fail "Each replica would send every message to the webhook. Use Alertmanager, which sends it once, or set replicas to 1." }}
  {{- end }}
  {{- if .history.existingClaim }}
    {{- fail "Each replica needs a volume of its own. Remove history.existingClaim, or set replicas to 1." }}
  {{- end }}
{{- end }}
{{- $otherKind := empty $hasSeveral | ternary "StatefulSet" "Deployment" }}
{{- with ((lookup "apps/v1" $otherKind $.Release.Namespace (include "trainwatch.name" $)).spec).template }}
  {{- range (first .spec.containers).volumeMounts }}
    {{- if eq .name "history" }}
      {{- fail (printf "With this number of replicas, Trainwatch gets other volumes and would not show the records that it has. Copy them as docs/install.md says, and delete the %s %s first. Its volumes stay." $otherKind (include "trainwatch.name" $)) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $harmless := list "allowed-group" "prompt" "approval-prompt" "acr-values" "provider-display-name" "use-system-trust-store" }}
{{- $harmless = concat $harmless (list "cookie-name" "cookie-csrf-per-request" "cookie-csrf-expire" "whitelist-domain" "backend-logout-url") }}
{{- $harmless = concat $harmless (list "request-logging" "auth-logging" "standard-logging" "exclude-logging-path" "errors-to-info-log") }}
{{- $harmless = concat $harmless (list "request-logging-format" "auth-logging-format" "standard-logging-format" "banner" "footer" "flush-interval") }}
{{- range .signIn.extraArgs }}
  {{- if not (has (splitList "=" . | first | trimPrefix "--") $harmless) }}
    {{- fail (print "signIn.extraArgs may not contain " . ". It could let people in without sign-in, or under another name. These are accepted: " (join ", " $harmless) ".") }}
  {{- end }}
{{- end }}
{{- range .extraArgs }}
  {{- if regexMatch "^--(host|port|auth|allow-unauthenticated-network-access|userid-header|groups-header|metrics-host|metrics-port)(=|$)" . }}
    {{- fail (print "extraArgs may not contain " . ". The chart sets the ports and the sign-in: use auth, signIn or kubeflow.") }}
  {{- end }}
  {{- if hasPrefix "--webhook-url" . }}
    {{- fail "extraArgs may not contain --webhook-url, as whoever may read the pod would see it. Use notifications.webhookSecret." }}
  {{- end }}
  {{- if and $.Values.signIn.enabled (regexMatch "^--(userid-prefix|add-user-prefix|add-group-prefix)(=|$)" .) }}
    {{- fail (print "extraArgs may not contain " . ". It would change people's names: use signIn.userPrefix and signIn.groupsPrefix.") }}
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
{{- if and (.notifications).alertmanagerUrls (.notifications).alertmanagerSecret }}
  {{- fail "Choose notifications.alertmanagerUrls or notifications.alertmanagerSecret." }}
{{- end }}
{{- if and (or .prometheus.tokenSecret .prometheus.caConfigMap) (not .prometheus.url) }}
  {{- fail "prometheus.tokenSecret and prometheus.caConfigMap need prometheus.url." }}
{{- end }}
{{- if and .prometheus.selector (not .prometheus.url) }}
  {{- fail "prometheus.selector needs prometheus.url." }}
{{- end }}
{{- if .furtherClusters }}
  {{- if not (regexMatch "^[^,=\\s]([^,=]*[^,=\\s])?$" .clusterName) }}
    {{- fail "With furtherClusters, clusterName must name the cluster that Trainwatch runs in, with no comma and no = in it." }}
  {{- end }}
  {{- range .extraArgs }}
    {{- if regexMatch "^--(kubeconfig|context|cluster-name|prometheus-[a-z-]+)(=|$)" . }}
      {{- fail (print "With furtherClusters, extraArgs may not contain " . ". It would replace what the chart sets for each cluster.") }}
    {{- end }}
  {{- end }}
  {{- range .furtherClusters }}
    {{- if and (or (.prometheus).tokenSecret (.prometheus).caConfigMap) (not (.prometheus).url) }}
      {{- fail (print "The prometheus.tokenSecret and prometheus.caConfigMap of " .name " need its own prometheus.url.") }}
    {{- end }}
  {{- end }}
  {{- $all := (include "trainwatch.clusters" $ | fromJson).all }}
  {{- if and (include "trainwatch.mountsHistory" $) (not .history.existingClaim) }}
    {{- if gt (mul (include "trainwatch.bytes" .history.maxSize) (len $all)) (int64 (include "trainwatch.bytes" .history.volumeSize)) }}
      {{- fail (printf "history.maxSize (%s) holds for each of %d clusters, which do not fit in history.volumeSize (%s). Raise volumeSize, or lower maxSize, which deletes the oldest records above it." .history.maxSize (len $all) .history.volumeSize) }}
    {{- end }}
  {{- end }}
  {{- range $index, $one := $all }}
    {{- if and .selector (not .address.url) }}
      {{- fail (print "The prometheus.selector of " .name " needs a prometheus.url, its own or the chart's.") }}
    {{- end }}
    {{- range slice $all 0 $index }}
      {{- if eq .name $one.name }}
        {{- fail (print "Two clusters are called " .name ".") }}
      {{- end }}
      {{- $isShared := and .address.url $one.address.url (eq (trimSuffix "/" .address.url) (trimSuffix "/" $one.address.url)) }}
      {{- if and $isShared (not (and .selector $one.selector (ne .selector $one.selector))) }}
        {{- fail (print .name " and " $one.name " read one Prometheus, so each needs a prometheus.selector of its own.") }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
