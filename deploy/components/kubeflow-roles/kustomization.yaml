# Opt-in: adds Trainwatch's roles to Kubeflow's own, in every profile.
# Viewers then see every kind. Owners and contributors can run the actions, which lets them write their jobs' status.
# It leaves out Volcano's Commands, with which anyone could close any queue.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata:
        name: trainwatch-view
        labels:
          rbac.authorization.kubeflow.org/aggregate-to-kubeflow-view: 'true'
          rbac.authorization.kubeflow.org/aggregate-to-kubeflow-edit: 'true'
          rbac.authorization.kubeflow.org/aggregate-to-kubeflow-admin: 'true'
  - patch: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata:
        name: trainwatch-edit
        labels:
          rbac.authorization.kubeflow.org/aggregate-to-kubeflow-edit: 'true'
          rbac.authorization.kubeflow.org/aggregate-to-kubeflow-admin: 'true'
