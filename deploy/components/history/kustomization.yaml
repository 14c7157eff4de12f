# Keeps the records of finished and deleted jobs on a volume of the default StorageClass.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - claim.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: trainwatch
      spec:
        # Two pods at once would share one volume.
        strategy:
          type: Recreate
        template:
          spec:
            securityContext:
              # OpenShift chooses the group itself: remove this there.
              fsGroup: 1000
              fsGroupChangePolicy: OnRootMismatch
            containers:
              - name: trainwatch
                env:
                  # A folder of its own: the top of a volume belongs to root, and holds lost+found.
                  - name: TRAINWATCH_HISTORY
                    value: /var/lib/trainwatch/history
                volumeMounts:
                  - name: history
                    mountPath: /var/lib/trainwatch
            volumes:
              - name: history
                persistentVolumeClaim:
                  claimName: trainwatch
