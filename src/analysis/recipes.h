/* The commands that advice names for what a recording lacks. */
#pragma once

#define WAITS_RECIPE "sudo perfdive record --waits"

/* Only a whole machine's recording has the wakers and CPU holders outside the command. */
#define WAKEUP_RECIPE WAITS_RECIPE " -a"

#define BLOCK_RECIPE "sudo perfdive record -a -e 'block:block_rq_*'"

#define LOCK_RECIPE \
	"perf lock record, for the kernel's locks; for a program's own, see the callers of " \
	"off-cpu"
