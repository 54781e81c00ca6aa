#include "cli/meter.h"

#include <glib.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
	FIRST_DELAY_MS = 700,
	REPAINT_MS = 100
};

struct meter {
	struct progress *progress;
	int stop; /* an eventfd; -1 where nothing is painted */
	pthread_t painter;
};

static void *paint(void *argument)
{
	const struct meter *meter = argument;
	struct pollfd stop = { .fd = meter->stop, .events = POLLIN };
	bool painted = false;

	for (; poll(&stop, 1, painted ? REPAINT_MS : FIRST_DELAY_MS) <= 0; painted = true) {
		const char *stage = meter->progress->stage;
		uint64_t done = meter->progress->done, total = meter->progress->total;

		fprintf(stderr, "\r\033[K%s", stage ? stage : "working");
		if (total)
			fprintf(stderr, " %.0f%%", 100 * (double)MIN(done, total) / (double)total);
	}
	if (painted)
		fputs("\r\033[K", stderr);
	return NULL;
}

struct meter *meter_start(bool visible)
{
	static struct progress progress;
	struct meter *meter = g_new0(struct meter, 1);

	progress_begin(meter->progress = &progress, NULL, 0);
	meter->stop = visible && isatty(STDERR_FILENO) ? eventfd(0, EFD_CLOEXEC) : -1;
	if (meter->stop >= 0 && pthread_create(&meter->painter, NULL, paint, meter) != 0) {
		close(meter->stop);
		meter->stop = -1;
	}
	return meter;
}

struct progress *meter_progress(struct meter *meter)
{
	return meter->progress;
}

void meter_free(struct meter *meter)
{
	if (meter->stop >= 0) {
		eventfd_write(meter->stop, 1);
		pthread_join(meter->painter, NULL);
		close(meter->stop);
	}
	g_free(meter);
}
