# Posts reports as JSON Lines. Load it with vector.yaml.
sinks:
  corewalk_http:
    type: http
    inputs: [corewalk_reports]
    uri: https://crashes.example.com/reports
    encoding:
      codec: json
    framing:
      method: newline_delimited
    compression: gzip
    acknowledgements:
      enabled: true
