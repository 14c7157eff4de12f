# The same limit as the AuthorizationPolicy's, for a pod that got no sidecar.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trainwatch
spec:
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: istio-system
          podSelector:
            matchLabels:
              app: istio-ingressgateway
      ports:
        - port: 3000
