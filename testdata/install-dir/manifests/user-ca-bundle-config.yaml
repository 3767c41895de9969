apiVersion: v1
data:
  ca-bundle.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBTzCB9aADAgECAhQwyOFXw4D8ju24nVuGgd4BsRmTsDAKBggqhkjOPQQDAjAc
    MRowGAYDVQQDDBFFeGFtcGxlIE1pcnJvciBDQTAgFw0yNDAxMDEwMDAwMDBaGA8y
    MDk5MDEwMTAwMDAwMFowHDEaMBgGA1UEAwwRRXhhbXBsZSBNaXJyb3IgQ0EwWTAT
    BgcqhkjOPQIBBggqhkjOPQMBBwNCAASeni3B5LQSJimYIMQ1LDOLqcQtJzHOEkj6
    3PLxqk2s6OEi+FVy9BxZ9SEKXcOi+YLMoIHVOV63S5oXFSR+AHVFoxMwETAPBgNV
    HRMBAf8EBTADAQH/MAoGCCqGSM49BAMCA0kAMEYCIQCIGDHiHZesg1jJHqMCGjEV
    0GLf8lkBzvh3P6sKeNMUEQIhAIITSMJUXYK1SytYWuz2j+EoYiUbUJ5Hvv8WN8iy
    eNeT
    -----END CERTIFICATE-----
kind: ConfigMap
metadata:
  creationTimestamp: null
  name: user-ca-bundle
  namespace: openshift-config
