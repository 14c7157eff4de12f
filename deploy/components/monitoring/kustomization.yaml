# For the Kubeflow overlay and the Prometheus Operator: lets the monitoring namespace scrape the metrics port, and adds the alerts.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - scrape.yaml
  - alerts.yaml
