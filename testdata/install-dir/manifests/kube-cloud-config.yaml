apiVersion: v1
data:
  config: ''
kind: Secret
metadata:
  creationTimestamp: null
  name: kube-cloud-cfg
  namespace: kube-system
type: Opaque
