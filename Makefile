# Other targets live beside what they build, in the rules.mk files included at the end.
VERSION := 0.1.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
LIBEXECDIR ?= $(PREFIX)/libexec
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

# Deferred, so that `make deps` works before pkg-config is there. libarchive, libdebuginfod and
# Capstone are opened on first use: linked, they would make every start several times slower.
PACKAGES := libdw libelf json-c libzstd libdeflate
once = $(eval $1 := $$(shell $2))$($1)
PACKAGE_CFLAGS = $(call once,PACKAGE_CFLAGS,$(PKG_CONFIG) --cflags $(PACKAGES))
PACKAGE_LIBS = $(call once,PACKAGE_LIBS,$(PKG_CONFIG) --libs $(PACKAGES))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-format-nonliteral
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 \
	-DCOREWALK_VERSION='"$(VERSION)"' \
	-iquote lib -iquote . $(patsubst -I%,-isystem %,$(PACKAGE_CFLAGS)) $(CPPFLAGS) $(WARNINGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(if $(WERROR),-Werror) -fPIC -fvisibility=hidden \
	-pipe -ffile-prefix-map=$(CURDIR)=. $(CFLAGS)
LINK = $(CC) $(CFLAGS) -Wl,--as-needed $(LDFLAGS)
LIBS = $(PACKAGE_LIBS) -liberty -lm -pthread $(LDLIBS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
LIBRARY_OBJECTS := $(call objects,$(wildcard lib/*/*.c lib/*/*/*.c backends/*.c backends/*/*.c))
INTERNAL_LIBRARY := $(BUILD)/libinternal.a
say = @printf '  %-7s %s\n' $1 $2

.PHONY: all install uninstall clean deps
.DELETE_ON_ERROR:
.SECONDARY:
all: $(BUILD)/corewalk

# `make deps test` must finish installing before it starts compiling.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))
deps:
	packaging/install-deps $(filter-out deps,$(MAKECMDGOALS))

$(BUILD)/obj/%.o: %.c | $(AFTER_DEPS)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(INTERNAL_LIBRARY): $(LIBRARY_OBJECTS)
	@rm -f $@
	@$(AR) rcsT $@ $^

# A rules.mk adds to the program by giving it more prerequisites, and PROGRAM_LIBS.
$(BUILD)/corewalk: $(call objects,$(wildcard cmd/corewalk/*.c)) $(INTERNAL_LIBRARY)
	$(call say,LINK,$@)
	@$(LINK) -o $@ $(filter %.o,$^) $(filter-out $(INTERNAL_LIBRARY),$(filter %.a,$^)) \
		$(INTERNAL_LIBRARY) $(PROGRAM_LIBS) $(LIBS)

clean:
	rm -rf $(BUILD)

include $(wildcard lib/*/*/rules.mk cmd/*/rules.mk corpus/rules.mk packaging/rules.mk tests/rules.mk tests/*/rules.mk)
-include $(shell find $(BUILD)/obj $(BUILD)/tidy -name '*.d' 2>/dev/null)
