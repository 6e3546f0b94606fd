- insert:
    - id: dsh-surgeon
      name: dsh-surgeon/plugin
    # The host loads the client part only for a row that is named by a path. This one is relative to this file.
    - id: dsh-surgeon-page
      name: ./dist/page-row.js
