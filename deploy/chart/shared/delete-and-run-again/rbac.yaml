# Whoever may create a job may run any pod in that namespace. See docs/security.md before you grant this.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trainwatch-delete-and-run-again
rules:
  # Run Again checks that its copy needs nothing that is deleted with the old job. Secrets are left out on purpose.
  - apiGroups: ['']
    resources: [persistentvolumeclaims, configmaps, serviceaccounts]
    verbs: [get]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaimtemplates]
    verbs: [get]
  - apiGroups: [batch, batch.volcano.sh]
    resources: [jobs]
    verbs: [create, delete]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs, mpijobs, mxjobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [create, delete]
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs]
    verbs: [create, delete]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [create, delete]
  - apiGroups: [ray.io]
    resources: [rayjobs]
    verbs: [create, delete]
  - apiGroups: [workload.codeflare.dev]
    resources: [appwrappers]
    verbs: [create, delete]
  # Run Again reads the pod templates as they were before Kueue changed them.
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trainwatch-delete-and-run-again
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trainwatch-delete-and-run-again
subjects:
  - kind: ServiceAccount
    name: trainwatch
    namespace: trainwatch
