# By default Trainwatch is read-only, and only a port-forward reaches it. values-production.yaml is a start for a team.

image:
  # Required. Build the image from the Dockerfile, and push it to your registry.
  repository: ''
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# More than one needs signIn or kubeflow, and makes a StatefulSet. Each replica watches, reads logs and keeps records for itself.
replicas: 1

# Shown in the header and in confirmations.
clusterName: ''
# Clusters to show beside the one that Trainwatch runs in, which clusterName must then name: see docs/install.md.
furtherClusters: []
#  - name: west
#    # A Secret with its kubeconfig. Several clusters can share one, each under its own key.
#    secret: trainwatch-clusters
#    # Default: kubeconfig.
#    key: west
#    # Default: the kubeconfig's current one.
#    context: ''
#    # As `prometheus` below. A selector alone reads that Prometheus. With neither, its GPUs' use is not shown.
#    prometheus: { selector: 'cluster="west"' }
# Where people open Trainwatch, such as https://trainwatch.example.com/. Sign-in needs it, and alerts and notifications link to it.
url: ''

# Without signIn or kubeflow: who gets in through a port-forward.
auth:
  # token: whoever has the address that the pod prints in its log. none: everyone on the machine that forwards the port.
  mode: token
  # A Secret with the key `token`. Without it, the token changes at each start.
  tokenSecret: ''

# Complete, Clean Up and the other actions.
actions:
  enabled: false

# It needs actions.enabled. Whoever may create a job may run any pod in its namespace: see docs/security.md.
deleteAndRunAgain:
  enabled: false
  # With signIn or kubeflow, Run Again is refused unless it may create the job under Trainwatch's own account.
  runAgainAsServer: false

# Keep the records of finished and deleted jobs on a volume.
history:
  # null: on a volume if the cluster has a default StorageClass, or one is named below. Otherwise Trainwatch starts, and says that it
  # keeps nothing. true: always on a volume. false: nothing is kept.
  enabled: null
  days: 30
  # The maximum size of each cluster's records. Keep the sum below volumeSize.
  maxSize: 1GB
  volumeSize: 2Gi
  # Default: the cluster's.
  storageClass: ''
  # Use this PersistentVolumeClaim, and do not create one.
  existingClaim: ''

# Automatic clean-up.
reclaim:
  # 'off', report (writes nothing) or 'on' (needs actions.enabled). Keep the quotes: YAML reads on and off as true and false.
  mode: 'off'
  # Names, with * for any text.
  namespaces: []
  after: 30m
  # complete, kept
  also: []
  maxJobs: 20

# Read logs for progress and diagnoses.
logs:
  enabled: true

# A Prometheus with the DCGM exporter's metrics, to show the GPUs' use.
prometheus:
  url: ''
  # If it holds several clusters, the labels of this one's series, such as cluster="east".
  selector: ''
  # A Secret with the key `token`.
  tokenSecret: ''
  # A ConfigMap with the key `ca.crt`.
  caConfigMap: ''

# Tell people of failures and findings: see docs/notifications.md. Set `url` and `clusterName` too.
notifications:
  # Each replica of Alertmanager, such as http://alertmanager-operated.monitoring:9093.
  alertmanagerUrls: []
  # In their place, for addresses with a password: a Secret with the key `url`, which holds them with commas between.
  alertmanagerSecret: ''
  # A Secret with the key `url`, which holds the webhook's address.
  webhookSecret: ''
  # Let messages quote logs and Events.
  quotes: false

# An oauth2-proxy sidecar signs people in. Each then has their own rights in the cluster.
signIn:
  enabled: false
  issuerUrl: ''
  clientId: ''
  # A Secret with the keys `client-secret` and `cookie-secret`.
  existingSecret: ''
  # A ConfigMap with the key `ca.crt`, for a provider with a private certificate authority.
  caConfigMap: ''
  scope: openid email profile
  # These four must match the API server's own OIDC settings.
  userClaim: email
  # As for the API server: empty is ISSUER# for any claim but email, and - is no prefix.
  userPrefix: ''
  # Without it, groups are not read.
  groupsClaim: ''
  groupsPrefix: ''
  loginLifetime: 8h
  image: quay.io/oauth2-proxy/oauth2-proxy:v7.15.3
  # Such as --allowed-group=ml. Only flags that cannot change who a person is are accepted.
  extraArgs: []
  resources:
    requests:
      cpu: 10m
      memory: 32Mi
    limits:
      memory: 128Mi

# Each of these two needs signIn, and serves the host name in `url`.
ingress:
  enabled: false
  className: ''
  annotations: {}
  tlsSecret: ''
httpRoute:
  enabled: false
  parentRefs: []

# Serve /trainwatch/ behind Kubeflow's gateway, which signs people in.
kubeflow:
  enabled: false
  gateway: kubeflow/kubeflow-gateway
  # Only these pods may reach Trainwatch.
  gatewayPods:
    namespace: istio-system
    app: istio-ingressgateway
    principal: cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account
  userHeader: kubeflow-userid
  # Set it only if the gateway overwrites this header on every request.
  groupsHeader: ''
  # Add Trainwatch's roles to those of every profile.
  aggregateRoles: false

# A PodMonitor and alerts, for the Prometheus Operator.
monitoring:
  enabled: false
  # The only namespace that may scrape.
  namespace: monitoring
  # kube-prometheus-stack reads only the objects that carry the name of its Helm release.
  labels:
    release: kube-prometheus-stack

# More flags of `trainwatch serve`, such as --grace=2m.
extraArgs: []

resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 1Gi
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
