mode: 0600
path: /etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt
contents:
  inline: |
{{ .AdditionalTrustBundle | toString | indent 4 }}
