# The quick tests again on a recent elfutils, whose libdw takes other paths than Debian's.
RECENT_ELFUTILS := 0.194

.PHONY: test-recent-elfutils
test-registry: test-recent-elfutils

test-recent-elfutils: | $(AFTER_DEPS)
	tests/registry/with-elfutils $(RECENT_ELFUTILS) \
		$(MAKE) BUILD=$(BUILD)/elfutils-$(RECENT_ELFUTILS) CFLAGS='-O1 -g' test-quick
