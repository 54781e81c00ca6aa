#!/bin/sh
# Checks that includes point down the layers, that each library stays in the layers that own it, and
# that only the importer, rewrite, live and the folders about records know what a perf.data holds.
set -eu

find src include -name '*.[ch]' -exec awk '
BEGIN {
	count = split("base format model symbols unwind profile import rewrite analysis export live tui cli", layers)
	for (i = 1; i <= count; i++)
		rank[layers[i]] = i

	owners["^n?curses|^term\\.h"] = "tui"
	owners["^elfutils/|^(gelf|libelf|dwarf)\\.h"] = "symbols unwind"
	owners["demangle\\.h"] = "symbols"
	owners["^zstd"] = "format symbols" # compressed records, and compressed debug sections
	owners["^(Zydis|Zycore|capstone)/"] = "analysis"
}

function complain(text) {
	printf "%s:%d: %s\n", FILENAME, FNR, text
	failed = 1
}

FNR == 1 {
	split(FILENAME, parts, "/")
	layer = parts[2]
	if (!(layer in rank))
		complain(layer " is not a layer")
	is_neutral = (layer == "profile" || rank[layer] > rank["import"]) && layer != "live" && layer != "rewrite" && FILENAME !~ /\/(records|extract)\//
}

is_neutral && (/#[ \t]*include[ \t]*"(format\/|model\/model|import\/(records|tracer|readings))/ ||
	       /struct (recording|record|model|mapping|attr|sample)[^a-z_]/ ||
	       /(^|[^a-z_])(recording|model|attr|tracer|profile_row_(records|sample))_?[a-z_]*\(/ ||
	       /profile_(recording|model)\(|PERF_(SAMPLE|RECORD|TYPE)_/) {
	complain("records, attrs and the model are an ability of a source: use them in a records/ folder")
}

/^[ \t]*#[ \t]*include/ {
	split($0, parts, /["<>]/)
	header = parts[2]
	split(header, parts, "/")
	if (parts[1] in rank) {
		if (rank[parts[1]] > rank[layer])
			complain(layer " may not include " header)
		else if (parts[1] != layer && system("test ! -e src/" header))
			complain(header " is private to " parts[1])
	} else if ($0 ~ /include[ \t]*"/) {
		complain(header " does not start with its layer")
	} else {
		for (pattern in owners)
			if (header ~ pattern && !index(" " owners[pattern] " ", " " layer " "))
				complain(header " is only for " owners[pattern])
	}
}

END { exit failed }' {} +
