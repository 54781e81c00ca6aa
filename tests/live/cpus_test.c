/* CPUs that come and go. Every event is really opened on this thread and one CPU. */
#include "live/kernel/event_set.h"
#include "live/permissions.h"
#include "support/test.h"
#include "support/workshop.h"

#include <errno.h>
#include <sched.h>

static int offline_cpu = -1;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
int __real_open_event(const struct attr *attr, pid_t tid, int cpu);
int __wrap_open_event(const struct attr *attr, pid_t tid, int cpu);

int __wrap_open_event(const struct attr *attr, pid_t tid, int cpu)
{
	static int real_cpu = -1;

	real_cpu = real_cpu < 0 ? sched_getcpu() : real_cpu;
	return tid < 0 && cpu == offline_cpu ? -ENODEV : __real_open_event(attr, 0, real_cpu);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */

static void assert_events_on(const struct event_set *set, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < set->events->len; i++)
		g_string_append_printf(text, "%d ",
				       g_array_index(set->events, struct opened_event, i).cpu);
	assert_string_equal(text->str, expected);
}

static void track(struct event_set *set, const GArray *attrs, const char *online)
{
	g_autoptr(GArray) cpus = parse_cpu_list(online);

	event_set_track_cpus(set, attrs, cpus);
}

static void a_cpu_has_events_while_it_is_online_and_keeps_its_ring(void **state G_GNUC_UNUSED)
{
	if (permissions_probe().refusal)
		skip_without("permission to record");

	g_autoptr(GArray) cpus = parse_cpu_list("0,2,7");
	g_autoptr(GArray) attrs =
		g_array_append_vals(g_array_new(false, false, sizeof(struct attr)),
				    (struct attr[]){ idle_event(), idle_event() }, 2);
	SCOPED(event_set) set = { 0 };
	const struct attr *failed;

	assert_int_equal(event_set_init(&set, cpus, 0), 0);
	offline_cpu = 2;
	assert_int_equal(event_set_follow(&set, attrs, 0, -1, &failed), 0);
	assert_events_on(&set, "0 0 7 7 ");
	track(&set, attrs, "0,2");
	assert_events_on(&set, "0 0 ");
	offline_cpu = -1;
	track(&set, attrs, "0,2,7,200");
	track(&set, attrs, "0,2,7,200");
	assert_events_on(&set, "0 0 2 2 7 7 200 200 ");
	assert_int_equal(set.rings->len, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cpu_has_events_while_it_is_online_and_keeps_its_ring),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
