VERSION := 0.1.0
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config

# Each variant has its own object directory: make VARIANT=sanitize test
VARIANT ?= release
BUILD := $(if $(filter release,$(VARIANT)),build,build/$(VARIANT))
CFLAGS ?= $(if $(filter release,$(VARIANT)),-O2,-O1) -g
variant_flags_sanitize := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
variant_flags_threads := -fsanitize=thread
variant_flags_coverage := --coverage -fprofile-update=atomic -O0

PACKAGES := glib-2.0 ncursesw libelf libdw libzstd liblzma zlib libdeflate jansson libtraceevent libprotobuf-c
TEST_PACKAGES := cmocka vterm

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wundef -Wwrite-strings -Wpointer-arith -Wimplicit-fallthrough $(if $(WERROR),-Werror)
package_cflags := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null))
OUR_CPPFLAGS := -std=c17 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPERFDIVE_VERSION='"$(VERSION)"' \
	-Iinclude -Isrc -I$(BUILD)/generated $(filter-out -D_XOPEN_SOURCE%,$(package_cflags))
OUR_CFLAGS := $(WARNINGS) -pthread $(variant_flags_$(VARIANT))
OUR_LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lm
TEST_CPPFLAGS := -Itests -DPERFDIVE_PROGRAM='"$(BUILD)/perfdive"'

quiet = $(if $(V),,@printf '  %-6s %s\n' $(1) $@;)

SOURCES := $(wildcard src/*/*.c src/*/*/*.c)
# src/LAYER/NAME.proto is included as "LAYER/NAME.pb-c.h".
GENERATED := $(patsubst src/%.proto,$(BUILD)/generated/%.pb-c,$(wildcard src/*/*.proto))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(GENERATED:=.o)
MAIN := $(BUILD)/src/cli/main.o
ARCHIVE := $(BUILD)/libperfdive.a

SUITES := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/*_test.c))
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
SUPPORT_ARCHIVE := $(BUILD)/libsupport.a

C_FILES := $(shell find src include tests -name '*.[ch]' 2>/dev/null | sort)

.PHONY: all test sanitize format clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/perfdive

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: src/%.proto
	@mkdir -p $(@D)
	$(call quiet,PROTO) protoc-c -Isrc --c_out=$(BUILD)/generated $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c
	$(call quiet,CC) $(CC) $(OUR_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(variant_flags_$(VARIANT)) -c $< -o $@

$(BUILD)/%.o: %.c | $(GENERATED:=.h)
	@mkdir -p $(@D)
	$(call quiet,CC) $(CC) $(OUR_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(OUR_CFLAGS) -MMD -MP -c $< -o $@

# The terminal description that stands in where the system has none for the user's terminal.
$(BUILD)/src/tui/terminal.o src/tui/terminal.c.tidy: $(BUILD)/generated/builtin_terminfo.h
$(BUILD)/generated/builtin_terminfo.h:
	@mkdir -p $(@D)
	$(call quiet,GEN) entry=$$(infocmp -0 -q -Q2 xterm-256color) && \
		printf '#define BUILTIN_TERMINFO "%s"\n' "$$entry" >$@

$(BUILD)/tests/%.o: OUR_CPPFLAGS += $(TEST_CPPFLAGS)

$(ARCHIVE): $(filter-out $(MAIN),$(OBJECTS))
$(SUPPORT_ARCHIVE): $(SUPPORT)
$(ARCHIVE) $(SUPPORT_ARCHIVE):
	$(call quiet,AR) rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/perfdive: $(MAIN) $(ARCHIVE)
	$(call quiet,LINK) $(CC) $(CFLAGS) $(OUR_CFLAGS) $(LDFLAGS) $^ $(OUR_LIBS) -o $@

$(SUITES): %: %.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(call quiet,LINK) $(CC) $(CFLAGS) $(OUR_CFLAGS) $(LDFLAGS) $^ $(OUR_LIBS) \
		$(shell $(PKG_CONFIG) --libs $(TEST_PACKAGES)) -lutil -o $@

# GLib's slice allocator hides leaks and races from the sanitizers.
%.run: % $(BUILD)/perfdive
	@G_SLICE=always-malloc $<

test: $(SUITES:=.run)

sanitize:
	$(MAKE) VARIANT=sanitize test

# One target per file, so that -j spreads them: make src/base/text.c.tidy
%.c.tidy: %.c | $(GENERATED:=.h)
	$(call quiet,TIDY) clang-tidy --quiet $< -- $(OUR_CPPFLAGS) $(TEST_CPPFLAGS) -fno-caret-diagnostics

format:
	clang-format -i $(C_FILES)

clean:
	rm -rf build

-include $(OBJECTS:.o=.d) $(SUPPORT:.o=.d) $(SUITES:=.d)
