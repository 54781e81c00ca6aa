/*
 * A set-ID program that starts under a tracer gets no privilege, and that shows only after its
 * exec. So the process repeats the exec, untraced.
 */
#pragma once

#include "live/timer/injection.h"

/* `first_sp` is the stack pointer with which the program started. */
struct injection_plan second_exec_plan(uint64_t first_sp);
