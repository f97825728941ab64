# Tests and linters. TESTS passes arguments to pytest: make test TESTS='-k signal'.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(call objects,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
TEST_TOOLS := $(patsubst tests/tools/%.c,$(BUILD)/tools/%,$(wildcard tests/tools/*.c))
# A test with one of these markers is left out of `make test`: see pytest.ini.
MARKED := slow or guest or registry or package
# One build serves the sanitized tests and the fuzzers. Warnings are for the plain build to judge.
# The check that is left out objects to NULL + 0, which is how an empty array ends.
# As a PIE, the program would spend each start relocating the sanitizers' tables.
SANITIZED_BUILD := $(BUILD)/sanitized
SANITIZED_CC ?= clang
SANITIZED_FLAGS ?= -g
MAKE_SANITIZED = $(MAKE) BUILD=$(SANITIZED_BUILD) CC='$(SANITIZED_CC)' WERROR= \
	CFLAGS='-O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
	-fno-sanitize=pointer-overflow $(SANITIZED_FLAGS)' LDFLAGS='$(LDFLAGS) -no-pie -Qunused-arguments'
PYTEST = COREWALK_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -c tests/pytest.ini -n auto

.PHONY: test test-slow test-guest test-registry test-package test-marked test-thorough test-32
.PHONY: test-programs sanitized-programs test-sanitized test-races lint format tidy tidy-product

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
	@$(LINK) -o $@ $(filter %.o,$^) $(INTERNAL_LIBRARY) $(LIBS)

$(BUILD)/unit/test_relay $(BUILD)/tools/relayed_report: $(call objects,cmd/isolation/relay.c)

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS)

test: test-programs
	$(PYTEST) -m 'not ($(MARKED))' tests $(TESTS)

test-slow test-guest test-registry test-package: test-%: test-programs
	$(PYTEST) -m $* tests $(TESTS)

test-32: all
	COREWALK_THOROUGH=1 $(PYTEST) tests/system/test_hosts.py $(TESTS)

test-marked: test-programs
	$(PYTEST) -m '$(MARKED)' tests $(TESTS)

test-thorough: test-programs
	COREWALK_THOROUGH=1 $(PYTEST) -m sampled tests $(TESTS)

sanitized-programs: | $(AFTER_DEPS)
	+@$(MAKE_SANITIZED) test-programs

test-sanitized: sanitized-programs
	COREWALK_SANITIZED=$(abspath $(SANITIZED_BUILD)) $(PYTEST) -m 'not plain_build' tests $(TESTS)

# Threads decompress debug sections and check the cache.
test-races: test-programs
	+@$(MAKE) BUILD=$(BUILD)/races CC='$(SANITIZED_CC)' WERROR= CFLAGS='-O1 -g -fsanitize=thread' \
		$(BUILD)/races/corewalk
	COREWALK_SANITIZED=$(abspath $(BUILD)/races) TSAN_OPTIONS=halt_on_error=1 $(PYTEST) \
		-m 'not plain_build' tests/system/test_modules_cache.py tests/system/test_modules_debug.py $(TESTS)

sources = $(shell find lib backends cmd tests corpus docs packaging .ci -type f \( $1 \) 2>/dev/null)
C_SOURCES = $(call sources,-name '*.c' -o -name '*.cc')
C_HEADERS = $(call sources,-name '*.h')
# A script names its shell in a #! line, or else in a directive for shellcheck.
SCRIPTS = $(shell grep -rIlE '^.(!.*\b(ba)?sh\b| shellcheck shell=)' $(call sources,-true))
# Programs that exist to crash have a .clang-tidy of their own, which allows the bugs they are for.
TIDY_SETTINGS := $(call sources,-name .clang-tidy) .clang-tidy
TIDY_STAMPS = $(patsubst %,$(BUILD)/tidy/%.ok,$(or $(FILES),$(C_SOURCES)))
$(BUILD)/tidy/%.c.ok: LANGUAGE_FLAGS = $(SOURCE_FLAGS) $(TIDY_FLAGS) -Ilib \
	-Xclang -analyzer-config -Xclang max-nodes=10000
$(BUILD)/tidy/%.cc.ok: LANGUAGE_FLAGS = -std=c++20

# clang-tidy drops every option that starts with -M, so the list of headers is asked for with -Wp.
# Huge pages save it a sixth of its time.
$(BUILD)/tidy/%.ok: % $(TIDY_SETTINGS) | $(AFTER_DEPS)
	$(call say,TIDY,$<)
	@mkdir -p $(@D)
	@GLIBC_TUNABLES=glibc.malloc.hugetlb=1 clang-tidy --quiet $< -- $(LANGUAGE_FLAGS) \
		-fno-caret-diagnostics -Wp,-dependency-file,$(@:.ok=.d),-MT,$@,-MP
	@sed -i 's|$(CURDIR)/||g' $(@:.ok=.d)
	@touch $@

tidy: $(TIDY_STAMPS)

# The part that needs only the build's packages.
tidy-product: $(filter $(addprefix $(BUILD)/tidy/,lib/% backends/% cmd/%),$(TIDY_STAMPS))

lint: tidy
	$(call say,FORMAT,'every C and C++ file')
	@clang-format --dry-run --Werror $(C_SOURCES) $(C_HEADERS)
	shellcheck $(SCRIPTS)
	$(PYTHON) -m flake8 --max-line-length 100 tests
	$(PYTHON) -m mypy --config-file tests/mypy.ini --cache-dir $(BUILD)/mypy tests

format:
	@clang-format -i $(or $(FILES),$(C_SOURCES) $(C_HEADERS))
