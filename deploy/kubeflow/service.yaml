apiVersion: v1
kind: Service
metadata:
  name: trainwatch
  labels:
    app.kubernetes.io/name: trainwatch
spec:
  selector:
    app.kubernetes.io/name: trainwatch
  ports:
    - name: http
      port: 80
      targetPort: http
