/*
 * Functions by regular expression. A pattern sees a function's short name; one that spells out a
 * parenthesis also sees the name with its parameters, and one that spells out "+0x" also sees
 * NAME@OBJECT+0xADDRESS, which no two functions share. A pattern that is a function's whole name,
 * and would mean something else as a regular expression, matches just that name.
 */
#pragma once

#include "analysis/selection.h"
#include "profile/profile.h"

/* Sets matches[id] for each function that the filter names. */
MUST_CHECK bool match_functions(const struct profile *profile, const struct filter *filter,
				bool *matches, GError **error);

/* The same, but a pattern must match every copy of a function to mark any. */
MUST_CHECK bool match_whole_functions(const struct profile *profile, const struct filter *filter,
				      bool *matches, GError **error);
