# The public library, installing, the source tarball and the Debian package.
SONAME := libcorewalk.so.1
OBJCOPY ?= objcopy
DIST := corewalk-$(VERSION)

.PHONY: library dist deb install-handler uninstall-handler
all: library
library: $(BUILD)/$(SONAME) $(BUILD)/libcorewalk.a

API_OBJECTS := $(call objects,$(wildcard lib/api/*.c))

$(BUILD)/$(SONAME): $(API_OBJECTS) $(INTERNAL_LIBRARY) lib/api/libcorewalk.map
	$(call say,LINK,$@)
	@$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,lib/api/libcorewalk.map -o $@ \
		$(API_OBJECTS) $(INTERNAL_LIBRARY) $(LIBS)

# One object in which only the public names are global, so that ours cannot clash with a user's.
$(BUILD)/libcorewalk.a: $(API_OBJECTS) $(INTERNAL_LIBRARY)
	$(call say,AR,$@)
	@$(CC) -r -nostdlib $(filter -L%,$(LDFLAGS)) -o $(BUILD)/obj/libcorewalk.o $^ -liberty
	@$(OBJCOPY) --wildcard --keep-global-symbol='corewalk_*' $(BUILD)/obj/libcorewalk.o
	@rm -f $@
	@$(AR) rcs $@ $(BUILD)/obj/libcorewalk.o

# source:destination
INSTALLED_DATA = lib/corewalk.h:$(INCLUDEDIR)/corewalk.h \
	$(BUILD)/$(SONAME):$(LIBDIR)/$(SONAME) \
	$(BUILD)/libcorewalk.a:$(LIBDIR)/libcorewalk.a \
	packaging/corewalk.pc.in:$(LIBDIR)/pkgconfig/corewalk.pc \
	packaging/completion/corewalk.bash:$(DATADIR)/bash-completion/completions/corewalk \
	packaging/completion/_corewalk:$(ZSHDIR)/_corewalk \
	$(foreach page,$(wildcard packaging/man/*), \
		$(page):$(DATADIR)/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
	$(foreach file,README.md $(wildcard docs/*.* docs/examples/*), \
		$(file):$(DATADIR)/doc/corewalk/$(file))
ZSHDIR ?= $(DATADIR)/zsh/site-functions

install: all install-handler
	install -D -m 755 $(BUILD)/corewalk "$(DESTDIR)$(BINDIR)/corewalk"
	@set -e; for pair in $(INSTALLED_DATA); do \
		install -D -m 644 "$${pair%%:*}" "$(DESTDIR)$${pair#*:}"; \
	done
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libcorewalk.so"
	@sed -i -e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
		-e 's|@LIBS@|$(filter-out -liberty,$(LIBS))|' "$(DESTDIR)$(LIBDIR)/pkgconfig/corewalk.pc"
	@if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ]; then /sbin/ldconfig; fi

uninstall: uninstall-handler
	rm -f "$(DESTDIR)$(BINDIR)/corewalk" "$(DESTDIR)$(LIBDIR)/libcorewalk.so"
	@for pair in $(INSTALLED_DATA); do rm -f "$(DESTDIR)$${pair#*:}"; done
	rm -rf "$(DESTDIR)$(DATADIR)/doc/corewalk"

SHIPPED := .ci .clang-format .clang-tidy .shellcheckrc Makefile README.md \
	backends cmd corpus docs lib packaging tests

dist: | $(AFTER_DEPS)
	@mkdir -p $(BUILD)
	tar --sort=name --owner=0 --group=0 --numeric-owner --exclude=__pycache__ \
		--transform 's,^,$(DIST)/,S' -czf $(BUILD)/$(DIST).tar.gz $(SHIPPED)

# Built from the tarball, in an environment free of this make's variables.
deb: dist
	rm -rf $(BUILD)/deb
	mkdir $(BUILD)/deb
	tar -xzf $(BUILD)/$(DIST).tar.gz -C $(BUILD)/deb
	cp -r packaging/debian $(BUILD)/deb/$(DIST)/
	cd $(BUILD)/deb/$(DIST) && env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u WERROR \
		dpkg-buildpackage --build=binary --no-sign
	mv $(BUILD)/deb/corewalk_$(VERSION)_*.deb $(BUILD)/
