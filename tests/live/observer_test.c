/* What is read from /proc and /sys: made-up ones, and those of programs that the tests start. */
#include "base/text.h"
#include "live/dump/sockets.h"
#include "live/kernel/tracefs.h"
#include "live/observer/commands.h"
#include "live/observer/cpu_limits.h"
#include "live/observer/look.h"
#include "live/permissions.h"
#include "support/records.h"
#include "support/sandbox.h"
#include "support/sleeping.h"
#include "support/workshop.h"

#include <arpa/inet.h>
#include <jansson.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static char *program;
static GPid child;

static void put(const char *path, const char *text)
{
	g_autofree char *folder = g_path_get_dirname(path);

	assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
	sandbox_write(path, text);
}

/* Takes the records out of `out`. Times are in milliseconds. */
static void assert_limits(GString *out, const char *expected)
{
	OWNED(builder) *builder = builder_new();
	g_autoptr(GString) text = g_string_new(NULL);
	struct cpu_limit_record limit;
	struct record_body body;

	g_string_append_len(builder->records, out->str, (gssize)out->len);
	g_string_truncate(out, 0);
	builder_exec(builder, 1, 1, "init");

	OWNED(recording) *recording = builder_open(builder);

	for (guint at = 0; recording_next_body(recording, RECORD_EVENT_UPDATE, &at, &body);) {
		assert_true(cpu_limit_record_decode(&body, false, &limit));
		g_string_append_printf(text, "%s %d/%d: %d in %d periods from %d to %d for",
				       limit.path, (int)(limit.quota_ns / MS),
				       (int)(limit.period_ns / MS), (int)(limit.throttled_ns / MS),
				       (int)limit.throttled_periods, (int)(limit.from_ns / MS),
				       (int)(limit.to_ns / MS));
		for (size_t i = 0; i < limit.pids.count; i++)
			g_string_append_printf(text, " %d", (int)words_get(limit.pids, i));
	}
	assert_string_equal(text->str, expected);
}

static void a_limit_above_the_cgroup_counts_while_its_processes_run(void **state G_GNUC_UNUSED)
{
	static const char *const stat = "v2/sys/fs/cgroup/pod/cpu.stat";
	g_autoptr(GString) out = g_string_new(NULL);
	struct cpu_limits *limits = cpu_limits_new(out, "v2");

	put("v2/proc/7/cgroup", "0::/pod/app\n");
	put("v2/proc/8/cgroup", "0::/free\n");
	put("v2/sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
	put("v2/sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
	put(stat, "nr_periods 9\nnr_throttled 5\nthrottled_usec 900000\n");
	for (pid_t pid = 7; pid <= 9; pid++)
		cpu_limits_note_activity(limits, pid, 100 * MS);
	put(stat, "nr_periods 11\nnr_throttled 7\nthrottled_usec 980000\n");
	cpu_limits_poll(limits, 300 * MS);
	assert_limits(out, "/pod 50/100: 80 in 2 periods from 100 to 300 for 7");

	cpu_limits_note_activity(limits, 7, 350 * MS);
	cpu_limits_poll(limits, 400 * MS);
	put(stat, "nr_throttled 8\nthrottled_usec 1000000\n");
	cpu_limits_poll(limits, 500 * MS);
	assert_limits(out, "");

	cpu_limits_note_activity(limits, 7, 600 * MS);
	put(stat, "nr_throttled 9\nthrottled_usec 1030000\n");
	cpu_limits_poll(limits, 700 * MS);
	assert_limits(out, "/pod 50/100: 30 in 1 periods from 600 to 700 for 7");
	cpu_limits_free(limits);
}

static void a_container_of_version_1_has_its_limit_at_the_top(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) out = g_string_new(NULL);
	struct cpu_limits *limits = cpu_limits_new(out, "v1");

	put("v1/proc/7/cgroup", "5:cpuset:/set\n4:cpu,cpuacct:/docker/1\n0::/other\n");
	put("v1/sys/fs/cgroup/cpu/docker/cpu.cfs_quota_us", "-1\n");
	put("v1/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
	put("v1/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
	put("v1/sys/fs/cgroup/cpu/cpu.stat", "nr_throttled 0\nthrottled_time 0\n");
	cpu_limits_note_activity(limits, 7, 100 * MS);
	put("v1/sys/fs/cgroup/cpu/cpu.stat", "nr_throttled 1\nthrottled_time 40000000\n");
	cpu_limits_poll(limits, 200 * MS);
	assert_limits(out, "/ 200/100: 40 in 1 periods from 100 to 200 for 7");
	cpu_limits_free(limits);
}

static void assert_socket(GHashTable *sockets, int inode, const char *expected)
{
	const char *text = g_hash_table_lookup(sockets, text_printf("socket:[%d]", inode).text);

	assert_string_equal(text ? text : "", expected);
}

static void sockets_are_named_by_their_addresses(void **state G_GNUC_UNUSED)
{
	static const char *const middle = "01 00000000:00000000 00:00000000 00000000     0   0";
	g_autofree char *tcp = g_strdup_printf(
		"  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt uid\n"
		"   0: %08X:1267 %08X:0050 %s 11 1 0\n   1: 00000000:0016 00000000:0000 %s 12 1 0\n"
		"   2: 00000000:0017 000",
		htonl(0x0a000001), htonl(0x0a000002), middle, middle);
	g_autofree char *udp6 =
		g_strdup_printf("0: %024d%08X:0035 %032d:0000 %s 13 2\n", 0, htonl(1), 0, middle);

	put("proc/7/net/tcp", tcp);
	put("proc/7/net/udp6", udp6);
	put("proc/7/net/unix", "Num       RefCount Protocol Flags    Type St Inode Path\n"
			       "0000: 00000002 00000000 00010000 0001 01    14 /run/my db\n"
			       "0000: 00000003 00000000 00000000 0001 03 15\n");

	g_autoptr(GHashTable) sockets = sockets_of("proc", 7), none = sockets_of("proc", 8);

	assert_socket(sockets, 11, "tcp 10.0.0.1:4711 to 10.0.0.2:80");
	assert_socket(sockets, 12, "tcp 0.0.0.0:22");
	assert_socket(sockets, 13, "udp [::1]:53");
	assert_socket(sockets, 14, "unix socket /run/my db");
	assert_socket(sockets, 15, "unix socket");
	assert_int_equal(g_hash_table_size(none), 0);
}

static void assert_command(const char *const *words, bool keeps_all, const char *expected)
{
	g_autofree char *line = command_line_of(getpid(), (char *const *)words, keeps_all);

	assert_string_equal(line, expected);
}

static void only_arguments_that_name_files_are_kept(void **state G_GNUC_UNUSED)
{
	put("src/a b.c", "");
	assert_command(STRINGS("/no/such/cc", "-p", "secret", "src/a b.c", "", "src"), false,
		       "cc 'src/a b.c'");
	assert_command(STRINGS("make", "-C", "src", "src"), false, "make src");
	assert_command(STRINGS("db", "--key=src", "/dev/null", "/no/secret"), false,
		       "db /dev/null");
	assert_command(STRINGS("(sd-pam)"), false, "sd-pam");
	assert_command(STRINGS("server --password a/secret"), false, "server");
	assert_command(STRINGS("/no/such/cc", "-p", "secret"), true, "/no/such/cc -p secret");
}

static const char source[] =
	"#include <fcntl.h>\n#include <pthread.h>\n#include <sys/epoll.h>\n#include <time.h>\n"
	"#include <signal.h>\n#include <sys/mman.h>\n#include <sys/prctl.h>\n"
	"#include <sys/wait.h>\n#include <unistd.h>\n"
	"pthread_mutex_t locks[2]; pthread_cond_t never; pthread_barrier_t all; char mode;\n"
	"void lock_for_good(int i) { pthread_mutex_lock(&locks[i]); }\n"
	"void lock_for_a_while(int i) { struct timespec end = { time(0) + 999 };\n"
	"  pthread_mutex_timedlock(&locks[i], &end); }\n"
	"void await_signal(void) { pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;\n"
	"  pthread_mutex_lock(&own); for (;;) pthread_cond_wait(&never, &own); }\n"
	"void *take_both(void *second) {\n"
	"  pthread_mutex_lock(&locks[!second]); pthread_barrier_wait(&all);\n"
	"  if (second && mode == 't') lock_for_a_while(1);\n"
	"  else if (second && mode == 'c') await_signal();\n"
	"  else lock_for_good(!!second);\n"
	"  return 0; }\n"
	"int await_events(void) { struct epoll_event event;\n"
	"  return epoll_wait(epoll_create(1), &event, 1, -1); }\n"
	"void nap(void) { for (int i = 0; i < 20; i++) getppid(); usleep(400000); }\n"
	"void flood(void) { static char all[1 << 20]; int ends[2]; pipe(ends); dup2(ends[1], 1);\n"
	"  if (!fork()) { prctl(PR_SET_PDEATHSIG, 9); for (;;) sleep(999); }\n"
	"  write(1, all, sizeof all); }\n"
	"void *watch(void *child) { sleep(999); kill((long)child, 9); return 0; }\n"
	"void await_watched_child(void) { pthread_mutexattr_t shared; pthread_t thread;\n"
	"  pthread_mutex_t *lock = mmap(0, 4096, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0);\n"
	"  pthread_mutexattr_init(&shared); pthread_mutexattr_setpshared(&shared, 1);\n"
	"  pthread_mutex_init(lock, &shared); pthread_mutex_lock(lock); long child = fork();\n"
	"  if (!child) { prctl(PR_SET_PDEATHSIG, 9); pthread_mutex_lock(lock); }\n"
	"  struct sigevent event = { .sigev_signo = mode == 's' ? 33 : SIGUSR1 }; timer_t timer;\n"
	"  if (mode == 'w') pthread_create(&thread, 0, watch, (void *)child);\n"
	"  else timer_create(CLOCK_MONOTONIC, &event, &timer);\n"
	"  waitpid(child, 0, 0); }\n"
	"int main(int count, char **words) { pthread_t thread; mode = *words[1]; alarm(120);\n"
	"  if (mode == 'n') return nap(), 0;\n"
	"  if (mode == 'f') return flood(), 0;\n"
	"  if (mode == 'w' || mode == 's' || mode == 'a') return await_watched_child(), 0;\n"
	"  if (mode == 'e') return await_events();\n"
	"  pthread_barrier_init(&all, 0, 2); pthread_create(&thread, 0, take_both, &all);\n"
	"  take_both(0); }\n";

static void compile(void)
{
	if (g_file_test("waiter", G_FILE_TEST_EXISTS))
		return;
	sandbox_write("waiter.c", source);
	sandbox_run("cc -pthread waiter.c -o waiter");
}

static const char *run(const char *words)
{
	return sandbox_run("'%s' %s 2>&1 </dev/null", program, words);
}

static const char *stacks(const char *flags)
{
	return run(text_printf("stacks %s %d", flags, child).text);
}

/* Returns the stacks of a new child, once they show it in both of these functions. */
static const char *start_and_await(const char *mode, const char *first, const char *second)
{
	gint64 deadline = g_get_monotonic_time() + 60 * (gint64)G_USEC_PER_SEC;

	compile();
	assert_true(g_spawn_async(NULL, (char **)STRINGS("./waiter", mode), NULL,
				  G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child, NULL));
	for (;; g_usleep(10000)) {
		const char *text = stacks("");

		if (strstr(text, "they need"))
			skip_without("permission to trace");
		if (strstr(text, first) && strstr(text, second) && !strstr(text, "running"))
			return text;
		if (g_get_monotonic_time() > deadline)
			fail_msg("'%s' or '%s' is not in: %s", first, second, text);
	}
}

static int end_child(void **state G_GNUC_UNUSED)
{
	if (child && kill(child, SIGKILL) == 0)
		waitpid(child, NULL, 0);
	child = 0;
	return 0;
}

static void stacks_name_the_cycle_of_a_deadlock(void **state G_GNUC_UNUSED)
{
	const char *text = start_and_await("deadlock", "take_both", "Deadlock: ");
	json_auto_t *dump = json_loads(stacks("-f json"), JSON_DISABLE_EOF_CHECK, NULL);
	int tids[2], owners[2], cycle[2];

	assert_text_has(text, ", 2 threads: waiter\n");
	assert_text_has(text, "sleeping in futex");
	assert_int_equal(json_unpack(dump, "{s:[{s:i,s:i},{s:i,s:i}!], s:[[ii!]!]}", "threads",
				     "tid", &tids[0], "waits_for", &owners[0], "tid", &tids[1],
				     "waits_for", &owners[1], "deadlocks", &cycle[0], &cycle[1]),
			 0);
	assert_int_equal(owners[0], tids[1]);
	assert_int_equal(owners[1], tids[0]);
	assert_int_equal(MIN(cycle[0], cycle[1]), MIN(tids[0], tids[1]));
	assert_int_equal(MAX(cycle[0], cycle[1]), MAX(tids[0], tids[1]));
}

static void a_lock_with_a_timeout_is_no_deadlock(void **state G_GNUC_UNUSED)
{
	const char *text = start_and_await("timed", "lock_for_good", "lock_for_a_while");

	assert_text_has(text, "take_both");
	assert_null(strstr(text, "Deadlock"));
}

static void a_condition_is_no_deadlock(void **state G_GNUC_UNUSED)
{
	assert_null(
		strstr(start_and_await("condition", "lock_for_good", "await_signal"), "Deadlock"));
}

static void a_child_that_another_thread_may_end_is_no_deadlock(void **state G_GNUC_UNUSED)
{
	assert_null(strstr(start_and_await("watched", "for its child", "for a mutex"), "Deadlock"));
}

static void a_timer_may_end_a_wait_for_a_child_unless_it_is_the_samplers(void **state)
{
	assert_text_has(start_and_await("sampled", "for its child", "for a mutex"), "Deadlock");
	end_child(state);
	if (!g_file_test("/proc/self/timers", G_FILE_TEST_EXISTS))
		skip_without("a list of timers");
	assert_null(strstr(start_and_await("alarmed", "for its child", "for a mutex"), "Deadlock"));
}

static void a_blocked_write_is_no_wait_for_a_child(void **state G_GNUC_UNUSED)
{
	assert_null(strstr(start_and_await("flood", "in write", "nanosleep"), "for its child"));
}

static void stacks_interrupt_no_wait(void **state G_GNUC_UNUSED)
{
	struct run_counts before, after;

	start_and_await("epoll", "sleeping in epoll_", "await_events");
	assert_true(run_counts_read(child, child, &before));
	assert_text_has(stacks(""), "await_events");
	assert_int_equal(waitpid(child, NULL, WNOHANG), 0);
	assert_true(run_counts_read(child, child, &after));
	assert_int_equal(after.turns, before.turns);
}

static json_int_t total_of(const char *name, const char *words)
{
	const char *text = sandbox_run("'%s' report -f json %s 2>/dev/null", program, words);
	json_auto_t *report = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);

	return json_integer_value(json_object_get(report, name));
}

static void a_plain_recording_has_the_waits_and_no_secret(void **state G_GNUC_UNUSED)
{
	if (permissions_probe().refusal)
		skip_without("permission to record");
	compile();
	run("record -o nap.data -- ./waiter nap waiter.c hunter2");
	assert_true(total_of("period", "-e wall --focus '^nap$' nap.data") >= 100 * (json_int_t)MS);
	assert_text_has(run("report -e off-cpu -s syscall nap.data"), "nanosleep");
	assert_text_has(run("report -e wall -s command nap.data"), "waiter waiter.c");
	assert_string_equal(sandbox_run("grep -c hunter2 nap.data || true"), "0");
}

static void system_calls_are_recorded_as_spans(void **state G_GNUC_UNUSED)
{
	struct permissions rights = permissions_probe();
	bool may_trace = rights.has_perfmon || rights.has_sys_admin || rights.paranoid < 0;
	struct tracefs *tracefs = rights.samples_kernel && may_trace ? tracefs_open(NULL) : NULL;

	if (!tracefs)
		skip_without("permission to record tracepoints");
	tracefs_free(tracefs);
	compile();
	assert_text_has(run("record --syscalls -o calls.data -- ./waiter nap"),
			" Hz, with system calls");
	assert_int_equal(total_of("samples", "-e syscall --where syscall=getppid calls.data"), 20);
	assert_text_has(run("report -e syscall --longer 300ms -s syscall calls.data"), "nanosleep");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_limit_above_the_cgroup_counts_while_its_processes_run),
		cmocka_unit_test(a_container_of_version_1_has_its_limit_at_the_top),
		cmocka_unit_test(sockets_are_named_by_their_addresses),
		cmocka_unit_test(only_arguments_that_name_files_are_kept),
		cmocka_unit_test_teardown(stacks_name_the_cycle_of_a_deadlock, end_child),
		cmocka_unit_test_teardown(a_lock_with_a_timeout_is_no_deadlock, end_child),
		cmocka_unit_test_teardown(a_condition_is_no_deadlock, end_child),
		cmocka_unit_test_teardown(a_child_that_another_thread_may_end_is_no_deadlock,
					  end_child),
		cmocka_unit_test_teardown(
			a_timer_may_end_a_wait_for_a_child_unless_it_is_the_samplers, end_child),
		cmocka_unit_test_teardown(a_blocked_write_is_no_wait_for_a_child, end_child),
		cmocka_unit_test_teardown(stacks_interrupt_no_wait, end_child),
		cmocka_unit_test(a_plain_recording_has_the_waits_and_no_secret),
		cmocka_unit_test(system_calls_are_recorded_as_spans),
	};

	program = g_canonicalize_filename(PERFDIVE_PROGRAM, NULL);
	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
