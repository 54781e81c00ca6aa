#include "support/subject.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static GPid server;
static uint64_t hidden;

static unsigned free_port(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof address;
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
	assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &size), 0);
	close(fd);
	return ntohs(address.sin_port);
}

static void die_with_parent(void *unused G_GNUC_UNUSED)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static int start_server(void **state)
{
	int result = sandbox_enter(state);
	g_autofree char *port = g_strdup_printf("%u", free_port());
	g_autofree char *url = g_strconcat("http://127.0.0.1:", port, NULL);
	const char *words[] = { "debuginfod", "-p", port, "-d", ":memory:", "-F", "served", NULL };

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
	g_setenv("DEBUGINFOD_URLS", url, true);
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
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	return sandbox_leave(state);
}

static struct subject *subject_of_lost_file(const char *id)
{
	struct subject *subject = subject_new();
	struct mmap_record mapping = subject_mapping_of("full.so");

	mapping.path = sandbox_path("lost.so");
	subject_add_mapping(subject, mapping);
	subject_record_build_id(subject, mapping.path, id);
	return subject;
}

static const char *last_reason(const struct search_log *log)
{
	return g_array_index(log->attempts, struct attempt, log->attempts->len - 1).reason;
}

static void nothing_is_loaded_or_fetched_unasked(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_lost_file(sandbox_build_id("full.so"));

	assert_int_equal(subject_log(subject, hidden)->trust, TRUST_NO_FILE);
	assert_null(dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_NOLOAD));
	assert_false(g_file_test("cache", G_FILE_TEST_EXISTS));
}

static void a_cancelled_load_fetches_nothing(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_lost_file(sandbox_build_id("full.so"));

	subject->options.debuginfod = true;
	subject->progress.cancelled = true;
	assert_string_equal(subject_name(subject, hidden), "?");
}

static void code_and_debug_file_are_fetched(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_lost_file(sandbox_build_id("full.so"));

	subject->options.debuginfod = true;
	assert_string_equal(subject_name(subject, hidden), "hidden");
	assert_true(subject_log(subject, hidden)->has_debug_info);
	assert_string_equal(subject->progress.stage, "downloading symbols");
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
		cmocka_unit_test(failures_are_explained),
	};

	return cmocka_run_group_tests(tests, start_server, stop_server);
}
