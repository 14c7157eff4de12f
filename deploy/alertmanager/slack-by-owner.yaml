# An Alertmanager configuration that sends Trainwatch's alerts to Slack, by the job's owner.
# To add it to your own, copy the route under `routes` and the receivers.
global:
  slack_api_url_file: /etc/alertmanager/slack-url

route:
  receiver: nobody
  routes:
    # Each channel gets one message for all that happens within group_wait, and then one each group_interval at most.
    - matchers: ['alertname =~ "TrainingJobFailed|TrainingJobFinding"']
      receiver: platform
      group_by: [cluster, alertname]
      group_wait: 30s
      group_interval: 30s
      repeat_interval: 12h
      # Name each channel here. Whoever creates a job chooses its owner, so never make a channel's name from that label.
      routes:
        - { matchers: ['owner = "alice"'], receiver: alice }
        - { matchers: ['team = "vision"'], receiver: vision }

receivers:
  - name: nobody
  - name: platform
    slack_configs:
      - &message
        channel: '#training'
        send_resolved: true
        # Slack's default title and fallback hold the labels as they are, so an owner called <!channel> would wake everyone.
        title: Trainwatch
        title_link: ''
        fallback: '{{ range .Alerts }}{{ .Annotations.summary }}. {{ end }}'
        color: '{{ if .Alerts.Firing }}danger{{ else }}#808080{{ end }}'
        mrkdwn_in: [text]
        # slack_text is already escaped. An alert with no `ending` has only run out, which says nothing of its job.
        text: |-
          {{ range .Alerts -}}
          {{ if or (eq .Status "firing") .Annotations.ending }}{{ .Annotations.slack_text }}
          {{- else }}This alert has run out. That does not mean that the job has recovered. {{ .Annotations.summary }}{{ end }}

          {{ end }}
  - name: alice
    slack_configs: [{ <<: *message, channel: '@alice' }]
  - name: vision
    slack_configs: [{ <<: *message, channel: '#vision' }]
