apiVersion: v1
data:
  invoker: user
  version: v4.18.0
kind: ConfigMap
metadata:
  creationTimestamp: null
  name: openshift-install-manifests
  namespace: openshift-config
