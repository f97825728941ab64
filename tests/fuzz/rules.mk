# The libFuzzer targets: see docs/testing.md. They are linked from the sanitized build's objects.
# The subject of `go` needs a compiler from conda-forge, and a core from the kernel.
CAN_CRASH_GO = $(shell grep -q ^core /proc/sys/kernel/core_pattern && command -v micromamba)
FUZZ_TARGETS ?= $(filter-out $(if $(CAN_CRASH_GO),,go), \
	$(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_SECONDS ?= 300
FUZZ_RUNS = 5000
FUZZ_DIRECTORY := $(SANITIZED_BUILD)/fuzz
# Those of support_tracing.c.
FUZZ_HOOKS := switch $(foreach size,1 2 4 8,cmp$(size) const_cmp$(size))

.PHONY: fuzz test-fuzz fuzz-programs fuzzers

$(BUILD)/fuzz/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o \
		$(call objects,$(wildcard tests/fuzz/support*.c)) $(HANDLER_LIBRARY) $(INTERNAL_LIBRARY)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=fuzzer $(FUZZ_HOOKS:%=-Wl,--wrap=__sanitizer_cov_trace_%) \
		-o $@ $(filter %.o,$^) $(filter %.a,$^) $(LIBS)

$(BUILD)/fuzz/fuzz_stored: $(call objects,$(wildcard cmd/triage/*.c)) $(ISOLATION_OBJECTS)

$(BUILD)/fuzz/seeds: tests/fuzz/seeds.py | $(BUILD)/corewalk
	$(call say,SEEDS,$@)
	@rm -rf $@
	@COREWALK_SANITIZED=$(abspath $(BUILD)) COREWALK_BUILD=$(abspath $(BUILD)/..) PYTHONPATH=tests \
		DEBUGINFOD_URLS= $(PYTHON) $< $(@D) || { rm -rf $@; exit 1; }

fuzz-programs: $(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz_%) $(BUILD)/fuzz/seeds

fuzzers: | $(AFTER_DEPS)
	+@$(MAKE_SANITIZED) fuzz-programs

fuzz: $(FUZZ_TARGETS:%=fuzz-long-%)
test-fuzz: $(FUZZ_TARGETS:%=fuzz-short-%)

fuzz-long-%: fuzzers
	@tests/fuzz/run $(FUZZ_DIRECTORY) $* $(FUZZ_DIRECTORY)/corpus/$* -max_total_time=$(FUZZ_SECONDS)

fuzz-short-stream: FUZZ_RUNS = 1000
fuzz-short-python: FUZZ_RUNS = 100
fuzz-short-go: FUZZ_RUNS = 20
fuzz-short-culprit: FUZZ_RUNS = 400
fuzz-short-%: fuzzers
	@rm -rf $(FUZZ_DIRECTORY)/short/$*
	@tests/fuzz/run $(FUZZ_DIRECTORY) $* $(FUZZ_DIRECTORY)/short/$* -seed=1 -runs=$(FUZZ_RUNS)
