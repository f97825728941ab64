# A recent libdw takes other paths than Debian's. That build has the sanitizers, so that one more run
# of the tests serves both ends.
# Only long fuzzing gains from tracing comparisons, which slows every test.
RECENT_FLAGS := -gline-tables-only -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls
RECENT_GOALS := recent-sanitized-programs recent-test-sanitized recent-test-fuzz

.PHONY: $(RECENT_GOALS)
$(RECENT_GOALS): recent-%: | $(AFTER_DEPS)
	@tests/registry/with-elfutils $(MAKE) SANITIZED_BUILD=$(BUILD)/recent \
		SANITIZED_FLAGS='$(RECENT_FLAGS)' $*

.PHONY: lint-page
lint: lint-page
lint-page: | $(AFTER_DEPS)
	tools=$$(tests/registry/install page)/node_modules/.bin && \
	"$$tools/biome" lint --error-on-warnings $(PAGE_ASSETS) && \
	"$$tools/tsc" --noEmit --allowJs --checkJs --strict --skipLibCheck --target es2020 \
		$(filter %.js,$(PAGE_ASSETS))
