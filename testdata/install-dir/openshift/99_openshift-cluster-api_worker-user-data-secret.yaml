apiVersion: v1
data:
  disableTemplating: dHJ1ZQo=
  userData: eyJpZ25pdGlvbiI6eyJ2ZXJzaW9uIjoiMy4yLjAifX0=
kind: Secret
metadata:
  creationTimestamp: null
  name: worker-user-data
  namespace: openshift-machine-api
type: Opaque
