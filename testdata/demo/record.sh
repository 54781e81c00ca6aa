#!/bin/sh
# Usage: record.sh BUILD-DIRECTORY (or `make demo`)
# Builds the demo program in a neutral folder and records it again. Needs perf.
set -eu

build=$(realpath "$1")
demo=$(dirname "$(realpath "$0")")
neutral=/tmp/perfdive-demo

mkdir "$neutral"
trap 'rm -r "$neutral"' EXIT
cd "$neutral"
cp "$demo/indexer.c" .
gcc -O2 -g -D_GNU_SOURCE -fno-optimize-sibling-calls -pthread -ffile-prefix-map="$neutral"=. \
	indexer.c -o indexer
perf record --quiet --no-buildid-cache --buildid-mmap --no-bpf-event --sample-cpu -e cpu-clock:u \
	-F 1999 -m 4096 --call-graph dwarf,4096 -o raw.data ./indexer >/dev/null
"$build/perfdive" extract --unwind --embed-symbols -o named.data raw.data
"$build/testdata/demo/anonymize" <named.data >anonymous.data
"$build/perfdive" extract --compress -o demo.data anonymous.data
install -m 644 demo.data indexer "$demo"
