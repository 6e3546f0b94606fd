- insert:
    - id: dsh-surgeon
      name: dsh-surgeon/plugin
