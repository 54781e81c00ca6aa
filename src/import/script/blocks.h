/* Cuts the text of `perf script` into samples: a heading, and the lines of its stack. */
#pragma once

#include "import/script/heading.h"

struct blocks {
	struct lines lines;
	bool with_tid;  /* see heading_parse */
	GArray *frames; /* struct substring: of the last sample, trimmed and leaf first */
	bool has_stack; /* they are from lines of their own */

	struct substring host; /* from the header; empty if there is none */
	uint64_t lost;         /* as the lines of --show-lost-events say */
	uint64_t stray_lines, first_stray_line;
};

void blocks_init(struct blocks *blocks, struct bytes text, bool with_tid);
void blocks_fini(struct blocks *blocks);

bool blocks_next(struct blocks *blocks, struct heading *heading);
