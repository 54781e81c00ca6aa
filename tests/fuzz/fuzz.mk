# make fuzz [FUZZ_TARGETS="..."] [FUZZ_SECONDS=N]; run.sh says how long it takes by default.
FUZZ_TARGETS ?= recording pipe live quipper simpleperf pprof folded script tracepoint jitdump perf-map \
	kallsyms go unwinder instructions symbol filter python
FUZZER := build/fuzz/tests/fuzz/fuzzer

.PHONY: fuzz
fuzz: build/fuzz/seeds build/perfdive
	$(MAKE) VARIANT=fuzz CC=clang $(FUZZER)
	sh tests/fuzz/run.sh $(FUZZER) $< "$(FUZZ_SECONDS)" $(FUZZ_TARGETS)

build/fuzz/seeds: | $(AFTER_DEPS)
	mkdir -p $@.new
	FUZZ_SEEDS=$(abspath $@.new) $(MAKE) test
	mv $@.new $@

$(FUZZER): %: %.o $(SUPPORT_ARCHIVE) $(ARCHIVE)
	$(call quiet,LINK) $(CC) $(CFLAGS) $(OUR_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(OUR_LIBS) \
		$(shell $(PKG_CONFIG) --libs $(TEST_PACKAGES)) -o $@
