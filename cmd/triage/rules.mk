$(BUILD)/corewalk: $(call objects,$(wildcard cmd/triage/*.c))
