# Admits nothing. A port-forward does not come through the network.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trainwatch
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: trainwatch
  policyTypes: [Ingress]
