# What the plans write. Bind it to people too, beside trainwatch-view, to let them run the actions.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trainwatch-edit
rules:
  - apiGroups: ['']
    resources: [pods, services]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [statefulsets/scale]
    verbs: [patch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [patch, delete]
  - apiGroups: [batch]
    resources: [jobs/status]
    verbs: [patch]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs, mpijobs, mxjobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [patch]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs/status, mpijobs/status, mxjobs/status, paddlejobs/status, pytorchjobs/status, tfjobs/status, xgboostjobs/status]
    verbs: [patch]
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs, trainjobs/status]
    verbs: [patch]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets, jobsets/status]
    verbs: [patch]
  - apiGroups: [ray.io]
    resources: [rayjobs, rayjobs/status]
    verbs: [patch]
  - apiGroups: [ray.io]
    resources: [rayclusters]
    verbs: [patch, delete]
  - apiGroups: [workload.codeflare.dev]
    resources: [appwrappers]
    verbs: [patch]
  # Keep sets an annotation.
  - apiGroups: [batch.volcano.sh]
    resources: [jobs]
    verbs: [patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trainwatch-edit
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trainwatch-edit
subjects:
  - kind: ServiceAccount
    name: trainwatch
    namespace: trainwatch
---
# For actions on Volcano jobs. Volcano obeys a Command on any queue from any namespace, so whoever has this can close every queue.
# Trainwatch sends Commands only to jobs. Bind it only to people whom you trust with the queues.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trainwatch-volcano-commands
rules:
  - apiGroups: [bus.volcano.sh]
    resources: [commands]
    verbs: [create, get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trainwatch-volcano-commands
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trainwatch-volcano-commands
subjects:
  - kind: ServiceAccount
    name: trainwatch
    namespace: trainwatch
---
# The Event that records who did what. People do not need this one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trainwatch-audit
rules:
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trainwatch-audit
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trainwatch-audit
subjects:
  - kind: ServiceAccount
    name: trainwatch
    namespace: trainwatch
