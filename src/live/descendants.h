/* Follows a command's processes in the records, to find those that the recording does not cover. */
#pragma once

#include "format/run_status.h"

struct descendants *descendants_new(uint32_t command_pid);
void descendants_free(struct descendants *descendants);

/* Takes a FORK, EXIT or MMAP2 record, soon after it was written, in any order. */
void descendants_watch(struct descendants *descendants, const struct record_body *body);

/* Sets `unrecorded`, and for a finished run also `left_running`. */
void descendants_report(const struct descendants *descendants, bool lost_records,
			struct run_status *status);
