apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata:
  creationTimestamp: null
  name: cluster
spec:
  cloudConfig:
    name: ''
  platformSpec:
    type: None
status:
  apiServerInternalURI: https://api-int.lab.example.com:6443
  infrastructureName: lab-aaaaa
  platform: None
  platformStatus:
    type: None
