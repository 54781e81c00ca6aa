/* Writes a thread dump. */
#pragma once

#include "base/output.h"
#include "live/thread_dump.h"

/* Threads that are at the same place are listed together, those that are held up first. */
void stacks_write_text(const struct thread_dump *dump, struct output *output);
void stacks_write_json(const struct thread_dump *dump, struct output *output);
