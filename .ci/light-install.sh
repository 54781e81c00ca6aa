#!/bin/sh
# For a bare Debian. The tests must pass with only what `make deps test` installs. The suites that
# skipped some then run again with the tools, except for cross compilers, perf and the browser.
set -eu

run() {
	make --keep-going WERROR=1 CFLAGS=-O1 "$@"
}

run deps test
sh src/packaging/deps.sh tools
# shellcheck disable=SC2046 # one word for each suite
run $(grep -l SKIPPED build/tests/*/*_test.log | sed 's/log$/run/')
sh .ci/skips.sh build '.*-linux-gnu-gcc|perf|chromium'
