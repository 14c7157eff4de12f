apiVersion: apps/v1
kind: Deployment
metadata:
  name: trainwatch
spec:
  template:
    spec:
      containers:
        - name: trainwatch
          env:
            - name: TRAINWATCH_AUTH
              value: header
            - name: TRAINWATCH_HOST
              value: 0.0.0.0
            - name: USERID_HEADER
              value: kubeflow-userid
            - name: USERID_PREFIX
              value: ''
          ports:
            - name: http
              containerPort: 3000
            - name: metrics
              containerPort: 9090
