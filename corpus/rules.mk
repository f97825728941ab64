# The committed cores. Regenerating them takes QEMU and the cross compilers: see docs/testing.md.
CORPUS_TARGETS ?= $(shell awk '!/^#/ { print $$1 }' corpus/guest/targets.txt)
DEMO_TARGET ?= x86_64

.PHONY: demo corpus

demo: $(BUILD)/corewalk
	$(BUILD)/corewalk corpus/cores/$(DEMO_TARGET)/demo.core.zst corpus/cores/$(DEMO_TARGET)/demo

corpus: | $(AFTER_DEPS)
	corpus/refresh $(BUILD)/corpus-bare $(CORPUS_TARGETS)
