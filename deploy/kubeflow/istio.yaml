apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata:
  name: trainwatch
spec:
  gateways: [kubeflow/kubeflow-gateway]
  hosts: ['*']
  http:
    # The page's URLs are relative, so its address must end in a slash.
    - match:
        - uri:
            exact: /trainwatch
      redirect:
        uri: /trainwatch/
    # No timeout: it would cut the event stream.
    - match:
        - uri:
            prefix: /trainwatch/
      rewrite:
        uri: /
      route:
        - destination:
            host: trainwatch
            port:
              number: 80
---
# Whoever reaches the port can claim to be anyone, so only the gateway may.
apiVersion: security.istio.io/v1beta1
kind: AuthorizationPolicy
metadata:
  name: trainwatch
spec:
  action: ALLOW
  selector:
    matchLabels:
      app.kubernetes.io/name: trainwatch
  rules:
    - from:
        - source:
            principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account]
      to:
        - operation:
            ports: ['3000']
