# Reads the handler's reports. Load it with one of the vector-*.yaml sinks; see ../fleet.md.
data_dir: /var/lib/vector

sources:
  corewalk_lines:
    type: file
    # The rotated file too, for what was written while Vector was down.
    include:
      - /var/log/corewalk.jsonl
      - /var/log/corewalk.jsonl.1
    read_from: beginning
    # Vector discards longer lines, and its default of 100 KiB is less than many reports.
    max_line_bytes: 67108864

transforms:
  corewalk_reports:
    type: remap
    inputs: [corewalk_lines]
    source: |
      . = parse_json!(string!(.message))
