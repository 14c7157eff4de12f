# Without the Prometheus Operator, `spec` is a valid rule file.
# `max` comes before each `sum` because every replica of Trainwatch reports the same jobs.
# With one cluster, Trainwatch adds no `cluster` label. A receiver of notifications serves all clusters.
# Each link starts with Prometheus' external label trainwatch_url, or else with the port-forward's address.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: trainwatch
  namespace: trainwatch
spec:
  groups:
    - name: trainwatch
      rules:
        - alert: TrainingJobsDisagree
          expr: >-
            max by (cluster, namespace, kind, code) (trainwatch_findings{code=~"completion-not-recorded|failure-not-recorded|orphaned-pods|conflicting-conditions|failed-despite-retry|failed-despite-success|succeeded-prematurely|stuck-transition|pods-outlive-job|policy-not-applied|status-missing|running-without-pods|running-not-recorded|replica-counts-differ"}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: '{{ $value }} {{ $labels.kind }} in {{ $labels.namespace }}{{ with $labels.cluster }} on {{ . }}{{ end }}: {{ $labels.code }}.'
            description: The status contradicts the pods. Trainwatch shows the evidence and the next step.
            dashboard_url: '{{ or $externalLabels.trainwatch_url "http://127.0.0.1:3000/" }}?namespace={{ $labels.namespace }}&kind={{ $labels.kind | urlquery }}&finding={{ $labels.code }}{{ with $labels.cluster }}&cluster={{ . | urlquery }}{{ end }}'
        - alert: TrainingGpusWasted
          expr: max by (cluster, namespace) (trainwatch_wasted_gpus) > 0
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: '{{ $value }} GPUs in {{ $labels.namespace }}{{ with $labels.cluster }} on {{ . }}{{ end }} are wasted.'
            dashboard_url: '{{ or $externalLabels.trainwatch_url "http://127.0.0.1:3000/" }}?namespace={{ $labels.namespace }}{{ with $labels.cluster }}&cluster={{ . | urlquery }}{{ end }}'
        - alert: TrainingOperatorProbablyDown
          expr: >-
            sum by (cluster, kind) (max by (cluster, namespace, kind, code) (trainwatch_findings{code=~"completion-not-recorded|failure-not-recorded|running-not-recorded|not-reconciled"})) >= 5
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: 'The status of {{ $value }} jobs of kind {{ $labels.kind }}{{ with $labels.cluster }} on {{ . }}{{ end }} is not being written. Check their operator.'
            dashboard_url: '{{ or $externalLabels.trainwatch_url "http://127.0.0.1:3000/" }}?kind={{ $labels.kind | urlquery }}{{ with $labels.cluster }}&cluster={{ . | urlquery }}{{ end }}'
        - alert: TrainwatchActionsFailing
          expr: sum by (cluster, action) (increase(trainwatch_actions_total{outcome="failed"}[15m])) > 0
          labels:
            severity: info
          annotations:
            summary: 'The action {{ $labels.action }} failed{{ with $labels.cluster }} on {{ . }}{{ end }}. The log names the job and the step.'
            dashboard_url: '{{ or $externalLabels.trainwatch_url "http://127.0.0.1:3000/" }}{{ with $labels.cluster }}?cluster={{ . | urlquery }}{{ end }}'
        - alert: TrainwatchCleanUpStopped
          expr: max by (cluster) (trainwatch_reclaim_stopped) == 1
          labels:
            severity: warning
          annotations:
            summary: 'Automatic clean-up has stopped itself{{ with $labels.cluster }} on {{ . }}{{ end }}. The page and the log give the reason.'
            dashboard_url: '{{ or $externalLabels.trainwatch_url "http://127.0.0.1:3000/" }}{{ with $labels.cluster }}?cluster={{ . | urlquery }}{{ end }}'
        - alert: TrainwatchRecordsNotKept
          expr: max by (cluster) (trainwatch_history_records_waiting) > 0 or max by (cluster) (delta(trainwatch_history_records_lost[1h])) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "The records of deleted jobs{{ with $labels.cluster }} on {{ . }}{{ end }} cannot be written. Check the history's volume."
            dashboard_url: '{{ or $externalLabels.trainwatch_url "http://127.0.0.1:3000/" }}?view=deleted{{ with $labels.cluster }}&cluster={{ . | urlquery }}{{ end }}'
        - alert: TrainwatchNotificationsFailing
          expr: >-
            min by (receiver) (trainwatch_receiver_up) == 0
            or sum by (receiver) (increase(trainwatch_notifications_total{result!="delivered"}[1h])) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: 'Notifications do not reach {{ $labels.receiver }}. The page and the log give the reason.'
            dashboard_url: '{{ or $externalLabels.trainwatch_url "http://127.0.0.1:3000/" }}'
        - alert: TrainwatchStale
          # A cluster that has never answered has no watch.
          expr: >-
            trainwatch_watch_healthy == 0 or trainwatch_watch_age_seconds > 300
            or (trainwatch_live == 0 unless on (cluster) trainwatch_watch_healthy)
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: 'Trainwatch cannot watch {{ or $labels.resource "anything" }}{{ with $labels.cluster }} on {{ . }}{{ end }}, so its findings may be out of date.'
            dashboard_url: '{{ or $externalLabels.trainwatch_url "http://127.0.0.1:3000/" }}{{ with $labels.cluster }}?cluster={{ . | urlquery }}{{ end }}'
        - alert: TrainwatchAbsent
          expr: absent(trainwatch_watch_healthy)
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: Trainwatch is down or is not scraped, so none of its other alerts can fire.
            dashboard_url: '{{ or $externalLabels.trainwatch_url "http://127.0.0.1:3000/" }}'
