apis:
  lapse:
    root: src/api/openapi.json
extends:
  - recommended-strict
rules:
  # lapse is self-hosted, and loopback is where it listens by default.
  no-server-example.com: off
  no-invalid-schema-examples: error
  no-invalid-parameter-examples: error
