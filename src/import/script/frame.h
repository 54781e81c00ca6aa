/* A frame as `perf script` prints it: ADDRESS SYMBOL+OFFSET (OBJECT), of which only the first is
 * certain. */
#pragma once

#include "import/lines.h"

struct printed_frame {
	bool in_kernel;                  /* by its address, which for a vmlinux does not tell */
	struct substring symbol, object; /* empty where they are left out or unknown */
};

/* These take a trimmed line. */
bool frame_begins(struct substring line);
struct printed_frame frame_parse(struct substring line);

/* perf puts a tab before a frame, and none before a heading. Pasted text may have lost that. */
static inline bool frame_is_indented(struct substring whole_line)
{
	return substring_has_prefix(whole_line, "\t") && frame_begins(substring_trim(whole_line));
}

/* The next line is then the function that it was inlined into, if that has the same address. */
static inline bool frame_is_inlined(struct substring line)
{
	return substring_has_suffix(line, " (inlined)");
}

/* perf's unwinder ends a stack that it could not follow with an address of 0, less one. */
static inline bool frame_ends_cut_stack(struct substring last_line)
{
	return substring_has_prefix(last_line, "ffffffffffffffff");
}

bool frames_share_address(struct substring line, struct substring other);

/* Finds the sampled frame at the end of a heading, where a sample has no stack. */
bool frame_find(struct substring rest, struct substring *line);
