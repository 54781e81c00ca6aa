#include "live/timer/link.h"

#include "base/clock.h"
#include "live/child.h"
#include "live/helper_process.h"
#include "live/timer/machine.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum {
	TIMER_FREQUENCY = 250, /* each sample stops its thread, in a virtual machine for 100 us */
	SANDBOX_TICK_NS = 10000000,
	EXIT_WAIT_MS = 200,
};

/* It reports an old kernel that it is not, under this fixed date. */
static bool is_gvisor(const struct utsname *host)
{
	return strstr(host->version, "Sun Jan 10 15:06:54 PST 2016") ||
	       strstr(host->release, "gvisor");
}

/* NULL if it works here. */
static char *explain_machine(const struct utsname *host)
{
	char *rest;
	uint64_t major = g_ascii_strtoull(host->release, &rest, 10);
	uint64_t version = 100 * major + g_ascii_strtoull(rest + (*rest != '\0'), NULL, 10);
	unsigned oldest = machine_layout.oldest_kernel;

	if (!machine_layout.word_count)
		return g_strdup("it runs only on x86-64 and aarch64");
	if (version < oldest && !is_gvisor(host))
		return g_strdup_printf("before Linux %u.%u a timer can cut a system call short",
				       oldest / 100, oldest % 100);
	return NULL;
}

static uint64_t find_tick_ns(const struct utsname *host)
{
	struct timespec tick = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return is_gvisor(host) || !tick.tv_nsec ? SANDBOX_TICK_NS : (uint64_t)tick.tv_nsec;
}

struct timer_support timer_support_find(void)
{
	struct utsname host = { 0 };

	uname(&host);
	return (struct timer_support){ .tick_ns = find_tick_ns(&host),
				       .refusal = explain_machine(&host) };
}

uint64_t timer_period_ns(struct timer_support support, unsigned frequency)
{
	return MAX(NS_PER_SECOND / (frequency ? frequency : TIMER_FREQUENCY), support.tick_ns);
}

bool tracer_link_start(struct tracer_link *link, struct tracer_setup setup)
{
	link->tracer = helper_process_fork("tracer", &link->socket);
	if (link->tracer == 0)
		tracer_process_run(&setup, link->socket);
	if (link->tracer > 0 && setup.request->target == TARGET_OWN)
		child_allow_tracer(setup.request->command, link->tracer);
	return link->tracer > 0;
}

void tracer_link_fini(struct tracer_link *link)
{
	if (link->tracer > 0)
		helper_process_end(link->tracer, link->socket, EXIT_WAIT_MS);
	g_free(link->payload);
}

void tracer_link_request(const struct tracer_link *link, pid_t request)
{
	send(link->socket, &request, sizeof request, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void tracer_link_stop(const struct tracer_link *link)
{
	shutdown(link->socket, SHUT_WR);
}

GBytes *tracer_link_receive(struct tracer_link *link, bool waits)
{
	const size_t head = sizeof link->header;

	while (link->received < head || link->received - head < link->header.size) {
		bool in_head = link->received < head;

		if (!in_head && !link->payload)
			link->payload = g_malloc(link->header.size);

		void *to = in_head ? (uint8_t *)&link->header + link->received
				   : link->payload + (link->received - head);
		size_t size = head + (in_head ? 0 : link->header.size) - link->received;
		ssize_t got =
			TEMP_FAILURE_RETRY(recv(link->socket, to, size, waits ? 0 : MSG_DONTWAIT));

		if (got <= 0) {
			link->has_ended = got == 0 || errno != EAGAIN;
			return NULL;
		}
		link->received += (size_t)got;
	}
	link->received = 0;
	return g_bytes_new_take(g_steal_pointer(&link->payload), link->header.size);
}
