# A recent libdw takes other paths than Debian's. That build has the sanitizers, so that one more run
# of the tests serves both ends.
.PHONY: test-recent-elfutils
test-registry: test-recent-elfutils

test-recent-elfutils: | $(AFTER_DEPS)
	tests/registry/with-elfutils $(MAKE) SANITIZED_BUILD=$(BUILD)/recent-elfutils test-sanitized
