# The committed cores. Regenerating them takes QEMU and the cross compilers: see docs/testing.md.
CORPUS_ARCHITECTURES := x86_64 aarch64 s390x
DEMO_TARGET ?= x86_64

.PHONY: demo corpus

demo: $(BUILD)/corewalk
	$(BUILD)/corewalk corpus/cores/$(DEMO_TARGET)/demo.core.zst corpus/cores/$(DEMO_TARGET)/demo

corpus: | $(AFTER_DEPS)
	rm -rf $(BUILD)/corpus-bare
	set -e; for arch in $(CORPUS_ARCHITECTURES); do \
		corpus/generate $$arch $(BUILD)/corpus-bare/$$arch none; \
	done
	rm -rf corpus/cores
	set -e; for programs in $(BUILD)/corpus-bare/*/root/opt/corpus/*; do \
		target=$${programs##*/}; \
		install -D -m 644 -t corpus/cores/$$target $$programs/none/*; \
		zstd -q -19 --output-dir-flat corpus/cores/$$target \
			$(BUILD)/corpus-bare/*/cores/$$target/none/*.core; \
	done
	chmod 644 corpus/cores/*/*
