# page.c embeds the page's style and script, and names their hashes in its security policy.
PAGE_ASSETS := lib/report/html/page.css lib/report/html/page.js
hash_of = '"$(shell sha256sum <$1 | cut -c-64 | tr a-f A-F | basenc --base16 -d | base64)"'
PAGE_USERS := $(call objects,lib/report/html/page.c) $(BUILD)/tidy/lib/report/html/page.c.ok

$(PAGE_USERS): $(PAGE_ASSETS)
$(PAGE_USERS): SOURCE_FLAGS += -DPAGE_STYLE_HASH=$(call hash_of,$(filter %.css,$(PAGE_ASSETS))) \
	-DPAGE_SCRIPT_HASH=$(call hash_of,$(filter %.js,$(PAGE_ASSETS)))
# Link-time optimisation would move the assembler's work to where the files cannot be found.
$(call objects,lib/report/html/page.c): COMPILE += -fno-lto
