#!/bin/sh
# Checks that includes point down the layers, and that each library stays in the layers that own it.
set -eu

find src include -name '*.[ch]' -exec awk '
BEGIN {
	count = split("base format model symbols unwind profile analysis export tui cli", layers)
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
