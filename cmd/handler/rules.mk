# The core_pattern handler: a collector that runs as root, and the worker that it starts.
HANDLER_DIR = $(LIBEXECDIR)/corewalk
HANDLER_PROGRAMS := $(BUILD)/corewalk-collector $(BUILD)/corewalk-worker
HANDLER_LIBRARY := $(BUILD)/libhandler.a
HANDLER_SOURCES := $(wildcard cmd/handler/*.c cmd/handler/*/*.c)
SECCOMP_LIBS = $(call once,SECCOMP_LIBS,$(PKG_CONFIG) --libs libseccomp)

.PHONY: install-handler uninstall-handler
all: $(HANDLER_PROGRAMS)

$(HANDLER_LIBRARY): $(call objects,$(filter-out %/main.c,$(HANDLER_SOURCES)))
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/corewalk: $(HANDLER_LIBRARY)
$(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/unit/test_handler*.c)): $(HANDLER_LIBRARY)
$(BUILD)/unit/test_handler_sandbox: PROGRAM_LIBS += $(SECCOMP_LIBS)

# Without libdw and libelf on this line, DWARF code cannot slip into the program that runs as root.
$(BUILD)/corewalk-collector: $(call objects,cmd/handler/collector/main.c) $(HANDLER_LIBRARY) \
		$(INTERNAL_LIBRARY)
	$(call say,LINK,$@)
	@$(LINK) -Wl,-z,relro,-z,now -o $@ $^ $(shell $(PKG_CONFIG) --libs json-c libzstd) \
		-lm $(LDLIBS)

$(BUILD)/corewalk-worker: $(call objects,cmd/handler/worker/main.c) $(HANDLER_LIBRARY) \
		$(INTERNAL_LIBRARY)
	$(call say,LINK,$@)
	@$(LINK) -Wl,-z,relro -o $@ $^ $(SECCOMP_LIBS) $(LIBS)

# The settings file belongs to the administrator: only an example of it is installed.
install-handler: $(HANDLER_PROGRAMS)
	install -D -m 755 -t "$(DESTDIR)$(HANDLER_DIR)" $^
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/corewalk" packaging/corewalk.conf

uninstall-handler:
	rm -rf "$(DESTDIR)$(HANDLER_DIR)" "$(DESTDIR)$(DATADIR)/corewalk"
