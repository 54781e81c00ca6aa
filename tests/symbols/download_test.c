#include "support/subject.h"
#include "support/workshop.h"
#include "symbols/downloads.h"

#include <dlfcn.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PORT "8002"

static GPid server; /* 0 where it could not be kept off the network */
static uint64_t hidden;
static int listener;

static bool write_setting(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	if (!file)
		return false;

	bool written = fputs(text, file) >= 0;

	return fclose(file) == 0 && written;
}

static bool raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	if (fd < 0)
		return false;

	bool raised = ioctl(fd, SIOCSIFFLAGS, &request) == 0;

	close(fd);
	return raised;
}

/* debuginfod listens on every interface, so it may run only where loopback is the only one. */
static bool enter_own_network(void)
{
	g_autofree char *user = g_strdup_printf("%1$u %1$u 1", geteuid());
	g_autofree char *group = g_strdup_printf("%1$u %1$u 1", getegid());

	return unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 &&
	       write_setting("/proc/self/setgroups", "deny") &&
	       write_setting("/proc/self/uid_map", user) &&
	       write_setting("/proc/self/gid_map", group) && raise_loopback();
}

static void die_with_parent(void *unused G_GNUC_UNUSED)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static int start_server(void **state)
{
	if (!has_program("debuginfod") || !enter_own_network())
		return 0;

	int result = sandbox_enter(state);
	const char *words[] = { "debuginfod", "-p", PORT, "-d", ":memory:", "-F", "served", NULL };

	sandbox_write("lib.c", "static int hidden(int x) { return x + 1; }\n"
			       "int exported(int x) { return hidden(x); }\n");
	sandbox_run("gcc -g -fPIC -shared -nostdlib -Wl,--build-id -o full.so lib.c; mkdir served\n"
		    "objcopy --only-keep-debug full.so served/debug; strip -o served/code full.so");
	hidden = SUBJECT_BASE + sandbox_symbol("full.so", "hidden");

	/* A server passes on to these what it lacks. */
	g_unsetenv("DEBUGINFOD_URLS");
	assert_true(g_spawn_async(NULL, (char **)words, NULL,
				  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
					  G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
				  die_with_parent, NULL, &server, NULL));
	g_setenv("DEBUGINFOD_URLS", "http://127.0.0.1:" PORT, true);
	g_setenv("DEBUGINFOD_CACHE_PATH", sandbox_path("cache"), true);
	g_setenv("no_proxy", "127.0.0.1", true);

	/* It answers only once it has scanned the directory. */
	sandbox_run(
		"exec 2>/dev/null; for try in $(seq 600); do rm -rf cache\n"
		"debuginfod-find debuginfo full.so && debuginfod-find executable full.so && break\n"
		"sleep 0.05; done; rm -rf cache");
	return result;
}

static int stop_server(void **state)
{
	if (!server)
		return 0;
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	return sandbox_leave(state);
}

/* NULL stands for the served file's build ID. */
static struct subject *subject_of_lost_file(const char *id)
{
	require_program("", "debuginfod");
	if (!server)
		skip_without("permission to make a network namespace");

	struct subject *subject = subject_new();
	struct mmap_record mapping = subject_mapping_of("full.so");

	mapping.path = sandbox_path("lost.so");
	subject_add_mapping(subject, mapping);
	subject_record_build_id(subject, mapping.path, id ? id : sandbox_build_id("full.so"));
	return subject;
}

static const char *last_reason(const struct search_log *log)
{
	return g_array_index(log->attempts, struct attempt, log->attempts->len - 1).reason;
}

static void nothing_is_loaded_or_fetched_unasked(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_lost_file(NULL);

	assert_int_equal(subject_log(subject, hidden)->trust, TRUST_NO_FILE);
	assert_null(dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_NOLOAD));
	assert_false(g_file_test("cache", G_FILE_TEST_EXISTS));
}

static void a_cancelled_load_fetches_nothing(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_lost_file(NULL);

	subject->options.debuginfod = true;
	subject->progress.cancelled = true;
	assert_string_equal(subject_name(subject, hidden), "?");
}

static void code_and_debug_file_are_fetched(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_lost_file(NULL);

	subject->options.debuginfod = true;
	assert_string_equal(subject_name(subject, hidden), "hidden");
	assert_true(subject_log(subject, hidden)->has_debug_info);
	assert_string_equal(subject->progress.stage, "downloading symbols");
}

static void a_server_that_does_not_answer_is_named_and_left_alone(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_lost_file(NULL);

	sandbox_run("rm -rf cache");
	subject->options.debuginfod = true;
	g_setenv("DEBUGINFOD_URLS", "http://me:secret@127.0.0.1:1", true);
	assert_string_equal(last_reason(subject_log(subject, hidden)), "no server answers");

	g_autofree char *silent = downloads_silent_servers();

	assert_string_equal(silent, "http://127.0.0.1:1");
	g_setenv("DEBUGINFOD_URLS", "http://127.0.0.1:" PORT, true);
	subject_unload(subject);
	assert_string_equal(subject_name(subject, hidden), "?");
	downloads_try_again();
	subject_unload(subject);
	assert_string_equal(subject_name(subject, hidden), "hidden");
}

/* Answers with the start of a file, since libdebuginfod 0.192 cannot be cancelled before that. */
static void *cancel_on_request(void *context)
{
	const char answer[] = "HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n\177ELF";
	struct subject *subject = context;
	int connection = accept(listener, NULL, NULL);

	poll(&(struct pollfd){ .fd = connection, .events = POLLIN }, 1, -1);
	subject->progress.cancelled = true;
	send(connection, answer, sizeof answer - 1, MSG_NOSIGNAL);
	return GINT_TO_POINTER(connection);
}

static void a_cancelled_request_is_no_miss(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_lost_file(NULL);
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(8003),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

	listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
	assert_int_equal(listen(listener, 1), 0);
	sandbox_run("rm -rf cache");
	subject->options.debuginfod = true;
	g_setenv("DEBUGINFOD_URLS", "http://127.0.0.1:8003", true);

	GThread *canceller = g_thread_new(NULL, cancel_on_request, subject);

	assert_string_equal(subject_name(subject, hidden), "?");
	close(GPOINTER_TO_INT(g_thread_join(canceller)));
	close(listener);
	g_setenv("DEBUGINFOD_URLS", "http://127.0.0.1:" PORT, true);
	subject->progress.cancelled = false;
	subject_unload(subject);
	assert_string_equal(subject_name(subject, hidden), "hidden");
	assert_true(subject_log(subject, hidden)->trust != TRUST_NO_FILE);
	assert_string_equal(sandbox_run("find cache -type f -empty"), "");
}

static void failures_are_explained(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_lost_file("0123456789abcdef0123456789abcdef01234567");

	subject->options.debuginfod = true;
	assert_string_equal(last_reason(subject_log(subject, hidden)), "no server has it");
	g_unsetenv("DEBUGINFOD_URLS");
	subject_unload(subject);
	assert_string_equal(last_reason(subject_log(subject, hidden)),
			    "DEBUGINFOD_URLS names no server");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_is_loaded_or_fetched_unasked),
		cmocka_unit_test(a_cancelled_load_fetches_nothing),
		cmocka_unit_test(code_and_debug_file_are_fetched),
		cmocka_unit_test(a_server_that_does_not_answer_is_named_and_left_alone),
		cmocka_unit_test(a_cancelled_request_is_no_miss),
		cmocka_unit_test(failures_are_explained),
	};

	return cmocka_run_group_tests(tests, start_server, stop_server);
}
