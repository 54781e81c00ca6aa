/* Numbers the interpreted functions that one thread of the recorder finds. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Each has numbers of its own. */
enum script_finder {
	FOUND_BY_TRACER = 1,
	FOUND_BY_LOOKS,
};

struct script_functions {
	GString *out;        /* gets a record for each new one */
	GHashTable *numbers; /* by its first line, name and file */
	GString *key;
	uint32_t next_number;

	GPtrArray *new_keys; /* since the last beginning, when `out` had this length: */
	size_t length_before;
};

void script_functions_init(struct script_functions *functions, enum script_finder finder,
			   GString *out);
void script_functions_fini(struct script_functions *functions);

/* 0 once the numbers are used up. */
uint32_t script_functions_intern(struct script_functions *functions, const char *name,
				 const char *file, uint32_t first_line);

/*
 * What is read from an unsound stack may be any text of the program's, and must not be stored. The
 * second takes back all functions since the first, as long as nothing else was added to `out`.
 */
void script_functions_begin(struct script_functions *functions);
void script_functions_take_back(struct script_functions *functions);
