# One document a report. Load it with vector.yaml.
transforms:
  corewalk_documents:
    type: remap
    inputs: [corewalk_reports]
    # With an id, a report that is sent twice is stored once. Variables nest too deep to be mapped,
    # so the threads become one string.
    source: |
      .document_id = to_string!(.context.host) + "/" + to_string!(.context.id)
      .threads = encode_json(.threads)

sinks:
  corewalk_elasticsearch:
    type: elasticsearch
    inputs: [corewalk_documents]
    endpoints:
      - https://elasticsearch.example.com:9200
    api_version: v8
    id_key: document_id
    bulk:
      index: corewalk-%Y.%m
    acknowledgements:
      enabled: true
