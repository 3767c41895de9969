mode: 0644
path: /etc/containers/storage.conf
contents:
  inline: |
    # Invented for tests.
    [storage]
    driver = "overlay"
