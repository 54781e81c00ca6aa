/*
 * A JIT's symbol holds more than its function: the tier that compiled it, and the script, class,
 * assembly or module that it is from.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct generated_name {
	char *name, *full_name; /* equal for all tiers of a function */
	char *file, *path;
	uint32_t line; /* 0 if it is not known */
};

/* False for a runtime's stubs, and for the symbols of other JITs. */
bool generated_name_parse(const char *symbol, struct generated_name *parsed);
void generated_name_fini(struct generated_name *parsed);
