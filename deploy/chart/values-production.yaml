# Trainwatch for a team: sign-in, records on volumes, messages through Alertmanager, and two replicas.
# Copy this file and replace each example. values.yaml describes every value.

image:
  repository: registry.example.com/trainwatch

# One replica serves and keeps records while the other is upgraded or moved.
replicas: 2

clusterName: production
url: https://trainwatch.example.com/

signIn:
  enabled: true
  issuerUrl: https://login.example.com
  clientId: trainwatch
  # Create it first, with the keys `client-secret` and `cookie-secret`.
  existingSecret: trainwatch-sign-in
  # As in the API server's own OIDC settings.
  userClaim: email
  userPrefix: ''
  groupsClaim: ''
  groupsPrefix: ''

ingress:
  enabled: true
  # Default: the cluster's.
  className: ''
  tlsSecret: trainwatch-tls
  # Turn on your controller's sticky sessions here: only the replica that ran an action has the logs that it saved.
  annotations: {}

# Each person can do only what their own roles allow.
actions:
  enabled: true

history:
  enabled: true
  days: 90
  # For each cluster. The volume has room for five.
  maxSize: 4GB
  # For each replica. An upgrade cannot change the size or the class of a StatefulSet's volumes.
  volumeSize: 20Gi
  storageClass: ''

notifications:
  # Name each replica of Alertmanager. It makes one message of what both replicas of Trainwatch send.
  alertmanagerUrls:
    - http://alertmanager-main-0.alertmanager-operated.monitoring:9093
    - http://alertmanager-main-1.alertmanager-operated.monitoring:9093

resources:
  requests:
    cpu: 500m
    memory: 512Mi
  limits:
    memory: 1Gi
