#include "live/kernel/event_set.h"

#include "live/kernel/sizes.h"
#include "live/permissions.h"
#include "live/proc/processes.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	MOST_CPUS = 1 << 16,
	WAKEUP_FRACTION = 4, /* of a ring */
	THREAD_RING = 32 << 10,
	THREAD_COPY = 4096,
	FORMAT_LOST = 1 << 4, /* older headers lack PERF_FORMAT_LOST */
};

GArray *parse_cpu_list(const char *text)
{
	GArray *cpus = g_array_new(false, false, sizeof(int));

	for (char *rest = (char *)text; rest && g_ascii_isdigit(*rest); rest += *rest == ',') {
		guint64 first = g_ascii_strtoull(rest, &rest, 10);
		guint64 last = *rest == '-' ? g_ascii_strtoull(rest + 1, &rest, 10) : first;

		for (; first <= last && last < MOST_CPUS; first++)
			g_array_append_vals(cpus, &(int){ (int)first }, 1);
	}
	return cpus;
}

/* Some sandboxes have no /sys. */
GArray *online_cpus(void)
{
	g_autofree char *text = read_text("/sys/devices/system/cpu/online");

	if (!text)
		text = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	return parse_cpu_list(text);
}

static struct ring *ring_at(const struct event_set *set, guint index)
{
	return &g_array_index(set->rings, struct ring, index);
}

static struct opened_event *event_at(const struct event_set *set, guint index)
{
	return &g_array_index(set->events, struct opened_event, index);
}

/* An idle event owns it, so that its size is known before the events that use it are opened. */
static int add_ring(struct event_set *set, size_t size, pid_t tid, int cpu)
{
	struct attr attr = idle_event();
	struct ring ring;

	attr.flags |= ATTR_BIT(ATTR_WATERMARK);
	attr.wakeup = (uint32_t)(size / WAKEUP_FRACTION);

	int fd = open_event(&attr, tid, cpu);
	int failure = fd < 0 ? -fd : ring_open(&ring, fd, size, cpu);

	if (failure)
		return failure;
	g_array_append_val(set->rings, ring);
	epoll_ctl(set->waiter, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
	return 0;
}

static void close_event(void *event)
{
	close(((struct opened_event *)event)->fd);
}

static bool can_count_losses(void)
{
	struct attr attr = idle_event();

	attr.read_format = FORMAT_LOST;

	int fd = open_event(&attr, 0, -1);

	return fd >= 0 && close(fd) == 0;
}

/* What a user may lock is shared by all their recordings, so only trying tells what is left. */
int event_set_init(struct event_set *set, const GArray *cpus, size_t wanted_ring_size)
{
	size_t smallest = MAX(SMALLEST_RING, (size_t)getpagesize());

	*set = (struct event_set){ .rings = g_array_new(false, false, sizeof(struct ring)),
				   .ring_size = MAX(wanted_ring_size, smallest),
				   .events = g_array_new(false, false, sizeof(struct opened_event)),
				   .attr_of_id = g_array_new(false, false, sizeof(uint32_t)),
				   .waiter = epoll_create1(EPOLL_CLOEXEC),
				   .counts_losses = can_count_losses() };
	g_array_set_clear_func(set->rings, (GDestroyNotify)ring_close);
	g_array_set_clear_func(set->events, close_event);
	index_init(&set->ids, sizeof(uint64_t));
	if (set->waiter < 0)
		return errno;
	while (set->rings->len < cpus->len) {
		int failure = add_ring(set, set->ring_size, getpid(),
				       g_array_index(cpus, int, set->rings->len));

		if (failure &&
		    ((failure != EPERM && failure != ENOMEM) || set->ring_size <= smallest))
			return failure;
		if (failure) {
			g_array_set_size(set->rings, 0);
			set->ring_size /= 2;
		}
	}
	return 0;
}

void event_set_fini(struct event_set *set)
{
	if (!set->rings)
		return;
	g_clear_pointer(&set->events, g_array_unref);
	g_clear_pointer(&set->rings, g_array_unref);
	g_array_unref(set->attr_of_id);
	index_fini(&set->ids);
	close(set->waiter);
}

static int add_event(struct event_set *set, const struct attr *attr, uint32_t index, pid_t tid,
		     const struct ring *ring)
{
	struct opened_event event = { .fd = open_event(attr, tid, ring->cpu),
				      .cpu = ring->cpu,
				      .attr = index,
				      .ring = (uint32_t)(ring - ring_at(set, 0)) };
	uint64_t id;

	if (event.fd < 0)
		return -event.fd;
	g_array_append_val(set->events, event);
	if (ioctl(event.fd, PERF_EVENT_IOC_ID, &id) != 0)
		return errno;
	if (index_intern(&set->ids, &id, sizeof id) == set->attr_of_id->len)
		g_array_append_val(set->attr_of_id, index);
	return ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0 ? 0 : errno;
}

static int add_events(struct event_set *set, const GArray *attrs, uint64_t flags, pid_t tid,
		      const struct ring *ring, const struct attr **failed)
{
	for (uint32_t i = 0; i < attrs->len; i++) {
		struct attr attr = *(*failed = &g_array_index(attrs, struct attr, i));

		attr.flags |= flags;
		attr.read_format = set->counts_losses ? FORMAT_LOST : 0;
		if (ring->cpu < 0)
			attr.sample_stack_user = MIN(attr.sample_stack_user, THREAD_COPY);

		int failure = add_event(set, &attr, i, tid, ring);

		if (failure)
			return failure;
	}
	return 0;
}

int event_set_follow(struct event_set *set, const GArray *attrs, uint64_t flags, pid_t tid,
		     const struct attr **failed)
{
	guint known = set->events->len;

	/* The rings of single threads come after those of the CPUs. */
	for (guint i = 0; i < set->rings->len && ring_at(set, i)->cpu >= 0; i++) {
		int failure = add_events(set, attrs, flags, tid, ring_at(set, i), failed);

		if (failure && !(failure == ENODEV && tid < 0)) {
			g_array_set_size(set->events, known);
			return failure;
		}
	}
	return 0;
}

int event_set_follow_alone(struct event_set *set, const GArray *attrs, pid_t tid)
{
	guint known = set->events->len;
	const struct attr *failed;
	int failure = add_ring(set, MAX(THREAD_RING, (size_t)getpagesize()), tid, -1);

	if (!failure && (failure = add_events(set, attrs, 0, tid, ring_at(set, set->rings->len - 1),
					      &failed))) {
		g_array_set_size(set->events, known);
		g_array_set_size(set->rings, set->rings->len - 1);
	}
	return failure;
}

void event_set_clear(struct event_set *set)
{
	g_array_set_size(set->events, 0);
	while (set->rings->len && ring_at(set, set->rings->len - 1)->cpu < 0)
		g_array_set_size(set->rings, set->rings->len - 1);
}

static const struct ring *ring_of_cpu(struct event_set *set, int cpu)
{
	guint index = 0;

	while (index < set->rings->len && ring_at(set, index)->cpu != cpu)
		index++;
	return index < set->rings->len || add_ring(set, set->ring_size, getpid(), cpu) == 0
		       ? ring_at(set, index)
		       : NULL;
}

void event_set_track_cpus(struct event_set *set, const GArray *attrs, const GArray *online)
{
	g_autoptr(GHashTable) is_online = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) has_events = g_hash_table_new(NULL, NULL);
	const struct attr *failed;

	for (guint i = 0; i < online->len; i++)
		g_hash_table_add(is_online, GINT_TO_POINTER(g_array_index(online, int, i)));
	for (guint i = set->events->len; i-- > 0;) {
		void *cpu = GINT_TO_POINTER(event_at(set, i)->cpu);

		if (g_hash_table_contains(is_online, cpu))
			g_hash_table_add(has_events, cpu);
		else
			g_array_remove_index(set->events, i);
	}
	for (guint i = 0; i < online->len; i++) {
		int cpu = g_array_index(online, int, i);
		const struct ring *ring = g_hash_table_contains(has_events, GINT_TO_POINTER(cpu))
						  ? NULL
						  : ring_of_cpu(set, cpu);
		guint known = set->events->len;

		if (ring && add_events(set, attrs, 0, -1, ring, &failed) != 0)
			g_array_set_size(set->events, known);
	}
}

void event_set_enable(const struct event_set *set, uint32_t first_attr, uint32_t end_attr,
		      bool enabled)
{
	for (guint i = 0; i < set->events->len; i++)
		if (event_at(set, i)->attr >= first_attr && event_at(set, i)->attr < end_attr)
			ioctl(event_at(set, i)->fd,
			      enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool event_set_has_ended(struct event_set *set)
{
	for (; set->ended_events < set->events->len; set->ended_events++) {
		struct pollfd event = { .fd = event_at(set, set->ended_events)->fd };

		if (poll(&event, 1, 0) <= 0 || !(event.revents & POLLHUP))
			return false;
	}
	return true;
}

GArray *event_set_count_losses(const struct event_set *set)
{
	GArray *losses =
		g_array_set_size(g_array_new(false, true, sizeof(uint64_t)), set->rings->len);

	for (guint i = 0; set->counts_losses && i < set->events->len; i++) {
		struct {
			uint64_t value, lost;
		} counts;

		if (read(event_at(set, i)->fd, &counts, sizeof counts) == sizeof counts)
			g_array_index(losses, uint64_t, event_at(set, i)->ring) += counts.lost;
	}
	return losses;
}

uint32_t event_set_find_attr(const struct event_set *set, uint64_t id)
{
	uint32_t found = index_find(&set->ids, &id, sizeof id);

	return found == NO_ID ? NO_ID : g_array_index(set->attr_of_id, uint32_t, found);
}
