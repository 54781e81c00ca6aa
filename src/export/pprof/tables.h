/* What pprof's samples refer to by number: strings, mappings, locations and functions. */
#pragma once

#include "analysis/view.h"

/* The fields of the top message. */
enum pprof_field {
	PPROF_SAMPLE_TYPE = 1,
	PPROF_SAMPLE,
	PPROF_MAPPING,
	PPROF_LOCATION,
	PPROF_FUNCTION,
	PPROF_STRING,
	PPROF_TIME = 9,
	PPROF_DURATION,
	PPROF_PERIOD_TYPE,
	PPROF_PERIOD,
	PPROF_DEFAULT_SAMPLE_TYPE = 14,
};

struct pprof_tables {
	GString *encoded;            /* fields of the top message */
	GHashTable *strings;         /* to their indexes */
	uint32_t *location_ids;      /* by location; 0 for one that the view lacks or hides */
	uint32_t hidden_location_id; /* stands for a stack of which nothing is shown */
};

/* Encodes the code that the view's stacks refer to. */
void pprof_tables_init(struct pprof_tables *tables, const struct view *view);
void pprof_tables_fini(struct pprof_tables *tables);

/* The index of a string, which is made printable and added if it is new. NULL is "". */
uint32_t pprof_string(struct pprof_tables *tables, const char *text);
