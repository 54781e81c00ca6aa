# The targets. Put deps before any of them to install what it needs first: make deps run
#
#   all, run, test             build; open the demo recording; run the tests
#   test-all                   the tests, and with deps the large tools that only some of them use
#   sanitize, races, coverage  the tests under ASan and UBSan, under TSan, or counting lines
#   lint, format               the static checks; rewrite the C files in the project's style
#   install, uninstall         honour PREFIX and DESTDIR
#   dist, deb, static          a source tarball, a Debian package, a program that needs no library
#   demo                       record the demo again
#
# V=1 shows the commands, and WERROR=1 makes warnings errors.

VERSION := 0.2.0
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config

# Each variant has its own object directory: make VARIANT=sanitize test
VARIANT ?= release
BUILD := $(if $(filter release,$(VARIANT)),build,build/$(VARIANT))
CFLAGS ?= $(if $(filter release static,$(VARIANT)),-O2 -g,-O1 -g1)
variant_flags_sanitize := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer \
	-DPERFDIVE_SANITIZED
variant_flags_threads := -fsanitize=thread -DPERFDIVE_SANITIZED
variant_flags_fuzz := $(variant_flags_sanitize) -fsanitize=fuzzer-no-link
variant_flags_coverage := --coverage -fprofile-update=atomic -O0
variant_flags_static := -DPERFDIVE_STATIC

# A -j on the command line wins.
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(if $(filter clean,$(MAKECMDGOALS)),1,$(shell nproc))
endif
MAKEFLAGS += --no-print-directory --no-builtin-rules

PACKAGES := glib-2.0 ncursesw libelf libdw libzstd liblzma zlib libdeflate libprotobuf-c libseccomp
TEST_PACKAGES := cmocka vterm jansson

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wundef -Wwrite-strings -Wpointer-arith -Wimplicit-fallthrough $(if $(WERROR),-Werror)
# pkg-config is asked once, when the first recipe needs it, so that deps has run by then.
package_cflags = $(eval package_cflags := $$(patsubst -I%,-isystem %, \
	$$(shell $$(PKG_CONFIG) --cflags $$(PACKAGES))))$(package_cflags)
OUR_CPPFLAGS = -std=c17 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPERFDIVE_VERSION='"$(VERSION)"' \
	-Iinclude -Isrc -I$(BUILD)/generated $(filter-out -D_XOPEN_SOURCE%,$(package_cflags)) \
	-idirafter /usr/include/libiberty
OUR_CFLAGS := $(WARNINGS) -pthread $(variant_flags_$(VARIANT))
PLAIN_LIBS := -liberty -lm
OUR_LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) $(PLAIN_LIBS)
TEST_CPPFLAGS := -Itests -DPERFDIVE_PROGRAM='"$(BUILD)/perfdive"'

quiet = $(if $(V),,@printf '  %-6s %s\n' $(1) $@;)

SOURCES := $(sort $(shell find src -name '*.c'))
# src/PATH.proto is included as "PATH.pb-c.h".
GENERATED := $(patsubst src/%.proto,$(BUILD)/generated/%.pb-c,$(sort $(shell find src -name '*.proto')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(GENERATED:=.o)
MAIN := $(BUILD)/src/cli/main.o
ARCHIVE := $(BUILD)/libperfdive.a

SUITES := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/*_test.c))
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
BENCH := $(BUILD)/tests/bench/bench
BENCH_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/bench/*.c))
SUPPORT_ARCHIVE := $(BUILD)/libsupport.a

C_FILES := $(shell find src include tests testdata doc -name '*.[ch]' | sort)
SCRIPTS := $(shell find .ci doc src tests testdata -name '*.sh' -o -name '*.bash') .ci/run
DEMO := testdata/demo
RELEASE := perfdive-$(VERSION)

.PHONY: all deps run demo test test-all bench sanitize races coverage lint lint-format lint-scripts lint-manual \
	lint-javascript lint-layers lint-headers lint-code screens format install uninstall dist deb static static-bundle clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/perfdive

# The groups of src/packaging/packages.txt that each goal needs. On its own, deps installs them all.
groups_test := test
groups_test-all := test tools browser perf cross
groups_sanitize := $(groups_test-all) sanitize
groups_races := test tools sanitize
groups_fuzz := test tools cross fuzz
groups_coverage := $(groups_test-all) coverage
groups_lint := test check manual
groups_format := check
groups_install := manual
groups_dist := package
groups_deb := package manual
groups_static := package manual
other_goals := $(or $(filter-out deps,$(MAKECMDGOALS)),lint sanitize coverage deb)
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

deps:
	@sh src/packaging/deps.sh build $(foreach goal,$(other_goals),$(groups_$(goal)))

# Building

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: src/%.proto | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call quiet,PROTO) protoc -Isrc --c_out=$(BUILD)/generated $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c
	$(call quiet,CC) $(CC) $(OUR_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(variant_flags_$(VARIANT)) -c $< -o $@

$(BUILD)/%.o: %.c | $(GENERATED:=.h)
	@mkdir -p $(@D)
	$(call quiet,CC) $(CC) $(OUR_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(OUR_CFLAGS) -MMD -MP -c $< -o $@

# The terminal description that stands in where the system has none for the user's terminal.
$(BUILD)/src/tui/terminal/terminal.o src/tui/terminal/terminal.c.tidy: $(BUILD)/generated/tui/builtin_terminfo.h
$(BUILD)/generated/tui/builtin_terminfo.h: | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call quiet,GEN) entry=$$(infocmp -0 -q -Q2 xterm-256color) && \
		printf '#define BUILTIN_TERMINFO "%s"\n' "$$entry" >$@

# A text file as the bytes of a C string: src/PATH is included as "PATH.inc".
$(BUILD)/src/export/svg/page.o src/export/svg/page.c.tidy: \
	$(addprefix $(BUILD)/generated/export/svg/,style.css.inc viewer.js.inc)
$(BUILD)/generated/%.inc: src/%
	@mkdir -p $(@D)
	$(call quiet,GEN) { od -An -v -to1 $< | sed "s/[0-7][0-7]*/'\\\\&',/g"; echo 0; } >$@

$(BUILD)/tests/%.o: OUR_CPPFLAGS += $(TEST_CPPFLAGS)

$(ARCHIVE): $(filter-out $(MAIN),$(OBJECTS))
$(SUPPORT_ARCHIVE): $(SUPPORT)
$(ARCHIVE) $(SUPPORT_ARCHIVE):
	$(call quiet,AR) rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/perfdive: $(MAIN) $(ARCHIVE)
$(BUILD)/$(DEMO)/anonymize: $(BUILD)/$(DEMO)/anonymize.o $(ARCHIVE)
$(BUILD)/perfdive $(BUILD)/$(DEMO)/anonymize:
	$(call quiet,LINK) $(CC) $(CFLAGS) $(OUR_CFLAGS) $(LDFLAGS) $^ $(OUR_LIBS) -o $@

$(BUILD)/perfdive.1: doc/perfdive.1.scd | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call quiet,MAN) scdoc < $< > $@

# A checkout writes the source after the recording, which annotation would take for an edit.
run: $(BUILD)/perfdive
	@cp $(DEMO)/demo.data $(BUILD)/demo.data
	$< --debug-dir $(DEMO) --source-dir $(DEMO) $(BUILD)/demo.data

demo: $(BUILD)/perfdive $(BUILD)/$(DEMO)/anonymize
	sh $(DEMO)/record.sh $(BUILD)

# Testing

$(SUITES): %: %.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
$(BUILD)/tests/tui/stop_test: private OUR_CFLAGS += -Wl,--wrap=parallel_cancelled
$(BUILD)/tests/live/cpus_test: private OUR_CFLAGS += -Wl,--wrap=open_event
$(BENCH): $(BENCH_OBJECTS) $(SUPPORT_ARCHIVE) $(ARCHIVE)
$(SUITES) $(BENCH):
	$(call quiet,LINK) $(CC) $(CFLAGS) $(OUR_CFLAGS) $(LDFLAGS) $^ $(OUR_LIBS) \
		$(shell $(PKG_CONFIG) --libs $(TEST_PACKAGES)) -lutil -o $@

# GLib's slice allocator hides leaks and races from the sanitizers.
%.run: % $(BUILD)/perfdive
	@G_SLICE=always-malloc $< > $<.log 2>&1 || { cat $<.log; exit 1; }
	@$(if $(V),cat $<.log,awk '/^\[ +OK \]/ { passed++ } /^ [0-9]+ SKIPPED TEST/ { skipped += $$1 } \
		END { print "  PASS   $<: " passed + 0 " passed" (skipped ? ", " skipped " skipped" : "") }' $<.log)

test test-all: $(SUITES:=.run)
	@awk '/^\[ +OK \]/ { passed++ } /^ [0-9]+ FAILED TEST/ { failed += $$1 } \
		/^ [0-9]+ SKIPPED TEST/ { skipped += $$1 } \
		/^\[ +NEEDS/ && !told[$$0]++ { sub(/^[^]]*. /, ""); needs = needs (needs ? ", " : "") $$0 } \
		END { if (needs) print "The skipped tests need: " needs; \
			printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }' $(SUITES:=.log)

# For example: make bench ARGS="--scale 0.1 server shapes"; ARGS=--help tells more.
bench: $(BENCH) $(BUILD)/perfdive
	$(BENCH) $(ARGS)

# Rewrites the browser's golden screens, to be reviewed in a diff.
screens: $(BUILD)/tests/tui/screens_test
	REWRITE_SCREENS=1 $<

sanitize: | $(AFTER_DEPS)
	$(MAKE) VARIANT=sanitize test

# The suites that load, record, browse and export on several threads.
THREADED_SUITES := $(wildcard $(addprefix tests/,base/*_test.c profile/*_test.c import/*_test.c \
	analysis/agreement_test.c symbols/threads_test.c tui/background_test.c tui/stop_test.c \
	live/*_test.c export/formats_test.c export/script_test.c export/records_test.c \
	export/extract_test.c export/pprof_test.c))

races: | $(AFTER_DEPS)
	TSAN_OPTIONS=suppressions=$(CURDIR)/tests/support/races.supp \
	$(MAKE) VARIANT=threads $(THREADED_SUITES:%.c=build/threads/%.run)

coverage: | $(AFTER_DEPS)
	[ ! -d build/coverage ] || find build/coverage -name '*.gcda' -delete
	$(MAKE) VARIANT=coverage test
	gcovr --filter src/ build/coverage/src

# Static checks

lint: lint-format lint-scripts lint-javascript lint-manual lint-layers lint-headers lint-code

lint-format: | $(AFTER_DEPS)
	$(call quiet,CHECK) clang-format --dry-run --Werror $(C_FILES)

lint-scripts: | $(AFTER_DEPS)
	$(call quiet,CHECK) shellcheck $(SCRIPTS)

lint-javascript: | $(AFTER_DEPS)
	$(call quiet,CHECK) tsc --noEmit --allowJs --checkJs --strict --target es2021 \
		$(shell find src tests/export -name '*.js')

lint-manual: $(BUILD)/perfdive.1
	$(call quiet,CHECK) mandoc -T lint -W error $<

lint-layers:
	$(call quiet,CHECK) sh .ci/layers.sh

# One target per file, so that -j spreads them: make src/base/text.c.tidy
# The programs that tests and the manual compile and examine are odd on purpose.
checked_files := $(foreach file,$(filter-out doc/%,$(C_FILES)), \
	$(if $(findstring /programs/,$(file)),,$(file)))
lint-headers: $(addsuffix .alone,$(filter %.h,$(checked_files)))
lint-code: $(addsuffix .tidy,$(filter %.c,$(checked_files)))

%.h.alone: %.h | $(GENERATED:=.h)
	$(call quiet,ALONE) $(CC) $(OUR_CPPFLAGS) $(TEST_CPPFLAGS) $(WARNINGS) -Werror -fsyntax-only \
		-include $< -x c /dev/null

# clang-tidy is clang's type check too: it reports the compiler's warnings as errors.
%.c.tidy: %.c | $(GENERATED:=.h)
	$(call quiet,TIDY) clang-tidy --quiet --checks='clang-diagnostic-*' $< -- $(OUR_CPPFLAGS) \
		$(TEST_CPPFLAGS) $(WARNINGS) -fno-caret-diagnostics

format: | $(AFTER_DEPS)
	clang-format -i $(C_FILES)

# Installing and packaging

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
ZSHDIR ?= $(DATADIR)/zsh/site-functions

install: $(BUILD)/perfdive $(BUILD)/perfdive.1
	install -D $(BUILD)/perfdive '$(DESTDIR)$(BINDIR)/perfdive'
	install -Dm644 $(BUILD)/perfdive.1 '$(DESTDIR)$(DATADIR)/man/man1/perfdive.1'
	install -Dm644 LICENSE '$(DESTDIR)$(DATADIR)/doc/perfdive/LICENSE'
	install -Dm644 src/packaging/perfdive.bash '$(DESTDIR)$(DATADIR)/bash-completion/completions/perfdive'
	install -Dm644 src/packaging/perfdive.zsh '$(DESTDIR)$(ZSHDIR)/_perfdive'

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/perfdive' '$(DESTDIR)$(DATADIR)/man/man1/perfdive.1' \
		'$(DESTDIR)$(DATADIR)/bash-completion/completions/perfdive' '$(DESTDIR)$(ZSHDIR)/_perfdive'
	rm -rf '$(DESTDIR)$(DATADIR)/doc/perfdive'

# What is committed; in an unpacked tarball, what is there.
dist: | $(AFTER_DEPS)
	@mkdir -p build
	$(if $(wildcard .git),git archive --prefix=$(RELEASE)/ -o build/$(RELEASE).tar.gz HEAD, \
		tar --exclude=./build --transform='s/^\./$(RELEASE)/S' -czf build/$(RELEASE).tar.gz .)

deb: $(BUILD)/perfdive $(BUILD)/perfdive.1
	rm -rf build/deb
	$(MAKE) install DESTDIR=build/deb PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	sh src/packaging/deb.sh build/deb $(VERSION)

static: | $(AFTER_DEPS)
	$(MAKE) VARIANT=static static-bundle

ifeq ($(VARIANT),static)
BUNDLE := $(RELEASE)-static-$(shell uname -m)
OUR_LIBS = -static -s -Wl,--gc-sections,-Map=$@.map -Wl,--start-group \
	$(shell $(PKG_CONFIG) --static --libs $(PACKAGES) capstone) $(BUILD)/libZydis.a $(PLAIN_LIBS) \
	-Wl,--end-group

$(BUILD)/perfdive: | $(BUILD)/libZydis.a

$(BUILD)/libZydis.a:
	$(call quiet,ZYDIS) sh src/packaging/zydis.sh $@

static-bundle: $(BUILD)/perfdive $(BUILD)/perfdive.1 dist
	sh src/packaging/notices.sh $<.map > $(BUILD)/NOTICES
	tar --owner=0 --group=0 --transform='s|^|$(BUNDLE)/|' -czf build/$(BUNDLE).tar.gz \
		-C $(BUILD) perfdive perfdive.1 NOTICES -C .. $(RELEASE).tar.gz
endif

clean:
	rm -rf build

include tests/fuzz/fuzz.mk

-include $(OBJECTS:.o=.d) $(SUPPORT:.o=.d) $(SUITES:=.d) $(BENCH_OBJECTS:.o=.d)
