# A sanitizer has an allocator of its own, which nothing may stand in front of.
ISOLATION_OBJECTS := $(call objects,cmd/isolation/isolation.c cmd/isolation/relay.c \
	$(if $(findstring -fsanitize=,$(CFLAGS)),,cmd/isolation/allocations.c))

$(BUILD)/corewalk $(BUILD)/corewalk-worker: $(ISOLATION_OBJECTS)
