HANDLER_LIBRARY := $(BUILD)/libhandler.a

$(HANDLER_LIBRARY): $(call objects,$(wildcard cmd/handler/*.c))
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/corewalk: $(HANDLER_LIBRARY)
