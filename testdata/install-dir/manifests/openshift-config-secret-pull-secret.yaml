apiVersion: v1
data:
  .dockerconfigjson: eyJhdXRocyI6eyJxdWF5LmlvIjp7ImF1dGgiOiJaWGhoYlhCc1pUcERRVTVCVWxrdGJtOTBMV0V0Y0dGemMzZHZjbVE9In19fQ==
kind: Secret
metadata:
  creationTimestamp: null
  name: pull-secret
  namespace: openshift-config
type: kubernetes.io/dockerconfigjson
