# A recent libdw takes other paths than Debian's. That build has the sanitizers, so that one more run
# of the tests serves both ends.
RECENT_ELFUTILS := 0.194

.PHONY: test-recent-elfutils
test-registry: test-recent-elfutils

test-recent-elfutils: | $(AFTER_DEPS)
	tests/registry/with-elfutils $(RECENT_ELFUTILS) \
		$(MAKE) SANITIZED_BUILD=$(BUILD)/elfutils-$(RECENT_ELFUTILS) test-sanitized
