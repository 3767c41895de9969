apiVersion: config.openshift.io/v1
kind: FeatureGate
metadata:
  annotations:
    include.release.openshift.io/self-managed-high-availability: false-except-for-the-config-operator
  name: cluster
spec: {}
status:
  featureGates:
  - enabled:
    - name: ExampleGate
    - name: NewerGate
    version: 4.21.3
