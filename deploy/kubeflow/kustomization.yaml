# Behind Kubeflow's gateway at /trainwatch/, each person within their own rights.
# Trainwatch keeps its own namespace: the kubeflow namespace lets all of its pods reach each other.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: trainwatch
resources:
  - ../base
  - ../chart/shared/review
  - service.yaml
  - istio.yaml
components:
  - ../components/actions
  - ../components/history
patches:
  - path: deployment-patch.yaml
  - path: network-policy-patch.yaml
  - patch: |
      apiVersion: v1
      kind: Namespace
      metadata:
        name: trainwatch
        labels:
          istio-injection: enabled
