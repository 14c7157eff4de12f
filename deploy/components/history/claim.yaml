apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: trainwatch
  namespace: trainwatch
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 2Gi
