/* The names of system calls and of their errors, for the architecture of a recording. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* `arch` is as uname gives it, or NULL. A call of no known name is appended as "syscall_N". */
void syscall_append_name(const char *arch, bool is_32_bit_process, int64_t number,
			 const char *event, GString *out);

/* "ENOENT" for a call that returned -2, and "none" for one that did not fail. */
void syscall_append_error(const char *arch, int64_t result, GString *out);

static inline bool syscall_failed(int64_t result)
{
	return result < 0 && result >= -4095;
}
