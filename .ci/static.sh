#!/bin/sh
# Checks that the static file needs no library, and reports and disassembles like the usual one.
set -eu

if readelf --dynamic build/static/perfdive | grep NEEDED; then exit 1; fi

answers() {
	"$1" report --debug-dir testdata/demo testdata/demo/demo.data
	"$1" annotate --debug-dir testdata/demo main testdata/demo/demo.data
}

answers build/perfdive >build/static/expected
answers build/static/perfdive | diff build/static/expected -
