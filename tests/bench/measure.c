#include "bench/measure.h"

#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_RUNS = 7,
	SAMPLING_MS = 4,
};

#define ENOUGH_SECONDS 1.0

double seconds_now(void)
{
	return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

void warm_file(const char *path)
{
	static char buffer[1 << 20];
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	/* Writing back a new file would compete with what is timed. */
	fsync(fd);
	while (read(fd, buffer, sizeof buffer) > 0)
		continue;
	close(fd);
}

static uint64_t status_bytes(const char *status, const char *key)
{
	const char *line = strstr(status, key);

	return line ? g_ascii_strtoull(line + strlen(key), NULL, 10) * 1024 : 0;
}

static uint64_t memory_of(GPid pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
	g_autofree char *status = NULL;

	if (!g_file_get_contents(path, &status, NULL, NULL))
		return 0;
	return status_bytes(status, "RssAnon:") + status_bytes(status, "RssShmem:");
}

static struct measurement run_once(char **words, double limit_seconds)
{
	struct measurement run = { OUTCOME_MISSING, 0, 0 };
	double start = seconds_now();
	GPid pid;
	int status;

	if (!g_spawn_async(NULL, words, NULL,
			   G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
				   G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_STDOUT_TO_DEV_NULL |
				   G_SPAWN_STDERR_TO_DEV_NULL,
			   NULL, NULL, &pid, NULL))
		return run;

	struct pollfd end = { .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };
	bool stopped = false;

	while (!stopped && poll(&end, 1, SAMPLING_MS) == 0) {
		uint64_t bytes = memory_of(pid);

		run.peak_bytes = MAX(run.peak_bytes, bytes);
		stopped = seconds_now() - start > limit_seconds && kill(pid, SIGKILL) == 0;
	}
	run.seconds = seconds_now() - start;
	waitpid(pid, &status, 0);
	close(end.fd);
	run.outcome = stopped ? OUTCOME_STOPPED : status ? OUTCOME_FAILED : OUTCOME_DONE;
	return run;
}

struct measurement measure(char **words, double limit_seconds)
{
	double start = seconds_now();
	struct measurement best = run_once(words, limit_seconds);

	for (int runs = 1; best.outcome == OUTCOME_DONE && runs < MAX_RUNS &&
			   seconds_now() - start < ENOUGH_SECONDS;
	     runs++) {
		struct measurement run = run_once(words, limit_seconds);

		best.outcome = run.outcome;
		best.seconds = MIN(best.seconds, run.seconds);
		best.peak_bytes = MAX(best.peak_bytes, run.peak_bytes);
	}
	return best;
}
