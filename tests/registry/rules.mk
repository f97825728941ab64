# A recent libdw takes other paths than Debian's. That build has the sanitizers, so that one more run
# of the tests serves both ends. Its runs are short, so optimizing would cost more than it saves.
RECENT_GOALS := recent-sanitized-programs recent-test-sanitized recent-test-fuzz

.PHONY: $(RECENT_GOALS)
$(RECENT_GOALS): recent-%: | $(AFTER_DEPS)
	@tests/registry/with-elfutils $(MAKE) SANITIZED_BUILD=$(BUILD)/recent SANITIZED_LEVEL=-O0 $*
