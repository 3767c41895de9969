apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata:
  creationTimestamp: null
  name: version
  namespace: openshift-cluster-version
spec:
  channel: stable-4.18
  clusterID: 00000000-0000-4000-8000-000000000002
