#!/bin/sh
# Usage: skips.sh BUILD [MISSING]
# Fails if the logs under BUILD show a skipped test, unless it lacked a permission, which no package
# gives, or a program that matches the regular expression MISSING.
set -eu

awk -v expected="^(permission to .*${2:+|$2})\$" '
{ tag = $2; sub(/^[^]]*\] /, "") }
tag == "RUN" { running = 1; needs = "" }
tag == "NEEDS" { needs = $0 }
tag == "SKIPPED" && running && needs !~ expected {
	printf "%s: %s was skipped%s\n", FILENAME, $0, needs ? " for want of " needs : ""
	failed = 1
}
tag ~ /^(OK|SKIPPED|FAILED)$/ { running = 0 }
END { exit failed }' "$1"/tests/*/*_test.log
