apiVersion: v1
kind: ServiceAccount
metadata:
  name: trainwatch
---
# What the views read. Bind it to people too, to let them see every kind.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trainwatch-view
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [pods/log]
    verbs: [get]
  - apiGroups: ['']
    resources: [events]
    verbs: [list, watch]
  # A Clean Up's preview names the Services that go with the pods.
  - apiGroups: ['']
    resources: [services]
    verbs: [list]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [list, watch]
  - apiGroups: [batch, batch.volcano.sh]
    resources: [jobs]
    verbs: [get, list, watch]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs, mpijobs, mxjobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [get, list, watch]
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs]
    verbs: [get, list, watch]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [get, list, watch]
  - apiGroups: [ray.io]
    resources: [rayjobs]
    verbs: [get, list, watch]
  - apiGroups: [ray.io]
    resources: [rayclusters]
    verbs: [list, watch]
  - apiGroups: [workload.codeflare.dev]
    resources: [appwrappers]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [list, watch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [list, watch]
  # Optional: to keep a record from whoever later gets a namespace of the same name.
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get]
  # Optional: to show Kueue's queues, and a waiting job's place in line.
  - apiGroups: [kueue.x-k8s.io]
    resources: [localqueues, clusterqueues]
    verbs: [get, list, watch]
  - apiGroups: [visibility.kueue.x-k8s.io]
    resources: [localqueues/pendingworkloads, clusterqueues/pendingworkloads]
    verbs: [get]
  # Optional: to put those who wait in a Volcano queue in order.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  # Optional: to tell whether a job can ever leave its Volcano queue. A RoleBinding does not grant it.
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [list, watch]
  # Optional: to count GPUs that pods get through Dynamic Resource Allocation.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [list, watch]
  # Optional: for node-unhealthy and for Capacity. A RoleBinding does not grant it, as Nodes have no namespace.
  - apiGroups: ['']
    resources: [nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trainwatch-view
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trainwatch-view
subjects:
  - kind: ServiceAccount
    name: trainwatch
    namespace: trainwatch
