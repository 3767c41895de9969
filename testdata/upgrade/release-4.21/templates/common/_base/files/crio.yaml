mode: 0644
path: /etc/crio/crio.conf.d/00-default
contents:
  inline: |
    # Invented for tests.
    [crio.image]
    pause_image = "{{ .Images.infraImageKey }}"
