# Tests and linters. TESTS passes arguments to pytest: make test TESTS='-k signal'.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(call objects,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
TEST_TOOLS := $(patsubst tests/tools/%.c,$(BUILD)/tools/%,$(wildcard tests/tools/*.c))
EVERYDAY := not slow and not registry and not package
# One build serves the sanitized tests and the fuzzers. Warnings are for the plain build to judge.
# The check that is left out objects to NULL + 0, which is how an empty array ends.
SANITIZED_BUILD := $(BUILD)/sanitized
SANITIZED_CC ?= clang
MAKE_SANITIZED = $(MAKE) BUILD=$(SANITIZED_BUILD) CC='$(SANITIZED_CC)' WERROR= \
	CFLAGS='-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
	-fno-sanitize=pointer-overflow'
PYTEST = COREWALK_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -c tests/pytest.ini -n auto

.PHONY: test test-programs test-guest test-slow test-registry test-package test-sanitized
.PHONY: lint format tidy

$(BUILD)/libunit.a: $(UNIT_SUPPORT)
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/libunit.a $(INTERNAL_LIBRARY)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $(filter %.o,$^) $(filter-out $(INTERNAL_LIBRARY),$(filter %.a,$^)) \
		$(INTERNAL_LIBRARY) -lcmocka $(PROGRAM_LIBS) $(LIBS)

$(BUILD)/tools/%: $(BUILD)/obj/tests/tools/%.o $(INTERNAL_LIBRARY)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBS)

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS)

test: test-programs
	$(PYTEST) -m '$(EVERYDAY) and not guest' tests $(TESTS)

test-guest: test-programs
	$(PYTEST) -m '$(EVERYDAY) and guest' tests $(TESTS)

test-slow test-registry: test-%: test-programs
	$(PYTEST) -m $* tests $(TESTS)

test-package: all | $(AFTER_DEPS)
	$(PYTEST) -m package tests $(TESTS)

test-sanitized: | $(AFTER_DEPS)
	+$(MAKE_SANITIZED) test-programs
	COREWALK_SANITIZED=$(abspath $(SANITIZED_BUILD)) \
		$(PYTEST) -m '$(EVERYDAY) and not plain_build' tests $(TESTS)

sources = $(shell find lib backends cmd tests corpus docs packaging .ci -type f \( $1 \) 2>/dev/null)
C_SOURCES = $(call sources,-name '*.c' -o -name '*.cc')
C_HEADERS = $(call sources,-name '*.h')
SCRIPTS = $(shell grep -rlsE '^.!/(usr/)?bin/(env )?(ba)?sh' .ci cmd corpus packaging tests)
# Programs that exist to crash have a .clang-tidy of their own, which allows the bugs they are for.
TIDY_STAMPS = $(patsubst %,$(BUILD)/tidy/%.ok,$(or $(FILES),$(C_SOURCES)))

$(BUILD)/tidy/%.c.ok: %.c .clang-tidy | $(AFTER_DEPS)
	$(call say,TIDY,$<)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) $(TIDY_FLAGS) -Ilib -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=10000
	@touch $@

$(BUILD)/tidy/%.cc.ok: %.cc .clang-tidy | $(AFTER_DEPS)
	$(call say,TIDY,$<)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- -std=c++20 -fno-caret-diagnostics
	@touch $@

tidy: $(TIDY_STAMPS)

lint: tidy
	$(call say,FORMAT,'every C and C++ file')
	@clang-format --dry-run --Werror $(C_SOURCES) $(C_HEADERS)
	shellcheck $(SCRIPTS)
	$(PYTHON) -m flake8 --max-line-length 100 tests
	$(PYTHON) -m mypy --config-file tests/mypy.ini --cache-dir $(BUILD)/mypy tests

format:
	@clang-format -i $(or $(FILES),$(C_SOURCES) $(C_HEADERS))
