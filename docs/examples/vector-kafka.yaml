# One message a report, keyed so that one bug stays in one partition. Load it with vector.yaml.
sinks:
  corewalk_kafka:
    type: kafka
    inputs: [corewalk_reports]
    bootstrap_servers: kafka.example.com:9092
    topic: corewalk
    key_field: crash.signature
    encoding:
      codec: json
    compression: zstd
    # Raise the topic's max.message.bytes as well.
    librdkafka_options:
      message.max.bytes: "67108864"
    acknowledgements:
      enabled: true
