/* The records of perfdive's own recorder: their bytes, and what exports make of them. */
#include "import/records.h"
#include "live/observer/samples.h"
#include "support/exported.h"
#include "support/records.h"
#include "support/sleeping.h"

enum {
	ROUNDS = 200
};

static uint64_t any_word(GRand *random)
{
	uint64_t high = g_rand_int(random);

	return high << 32 | g_rand_int(random);
}

static char *any_text(GRand *random)
{
	int length = g_rand_int_range(random, 0, 30);
	char *text = g_malloc0((size_t)length + 1);

	while (length-- > 0)
		text[length] = (char)g_rand_int_range(random, 1, 256);
	return text;
}

static bool decodes_as_sleep(const struct record_body *body, bool swapped)
{
	return sleep_decode(body->tagged.bytes, swapped, &(struct sleep){ 0 });
}

static bool decodes_as_command(const struct record_body *body, bool swapped)
{
	return command_record_decode(body, swapped, &(struct command_record){ 0 });
}

static bool decodes_as_limit(const struct record_body *body, bool swapped)
{
	return cpu_limit_record_decode(body, swapped, &(struct cpu_limit_record){ 0 });
}

/* Each cut has its own block, so that the sanitizers see a read beyond it. */
static void assert_cuts_refused(struct record_body body, bool swapped,
				bool (*decodes)(const struct record_body *, bool))
{
	struct bytes whole = body.tagged.bytes;

	for (size_t size = 0; size < whole.size; size++) {
		g_autofree uint8_t *cut = g_memdup2(whole.data, size);

		body.tagged.bytes = (struct bytes){ cut, size };
		assert_false(decodes(&body, swapped));
	}
}

static void sleeps_come_back_whole_or_not_at_all(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < ROUNDS; round++) {
		g_autoptr(GString) out = g_string_new(NULL);
		bool swapped = round % 2;
		struct sleep read, sleep = { .from_ns = any_word(random) };

		sleep.syscall = g_rand_int_range(random, -2, 500);
		sleep.waits_for = g_rand_int(random);
		sleep.state = (uint16_t)g_rand_int_range(random, 0, THREAD_STATE_COUNT + 1);
		sleep.flags = (uint16_t)g_rand_int(random);

		struct bytes bytes = sleep_encode(sleep, (struct packer){ out, swapped });

		assert_int_equal(sleep_decode(bytes, swapped, &read),
				 sleep.state < THREAD_STATE_COUNT);
		assert_int_equal(read.from_ns, sleep.from_ns);
		assert_int_equal(read.syscall, sleep.syscall);
		assert_int_equal(read.waits_for, sleep.waits_for);
		assert_int_equal(read.state, sleep.state);
		assert_int_equal(read.flags, sleep.flags);
		assert_cuts_refused(record_of_update(0, bytes), swapped, decodes_as_sleep);
	}
}

static void commands_come_back_whole_or_not_at_all(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	for (int round = 0; round < ROUNDS; round++) {
		g_autoptr(GString) out = g_string_new(NULL);
		g_autofree char *line = any_text(random);
		bool swapped = round % 2;
		struct command_record read, command = { any_word(random), .line = line };

		command.pid = g_rand_int(random);

		struct record_body body =
			command_record_encode(command, (struct packer){ out, swapped });

		assert_true(command_record_decode(&body, swapped, &read));
		assert_int_equal(read.time_ns, command.time_ns);
		assert_int_equal(read.pid, command.pid);
		assert_string_equal(read.line, line);
		assert_false(decodes_as_limit(&body, swapped));
		assert_cuts_refused(body, swapped, decodes_as_command);
	}
}

static void limits_come_back_whole_or_not_at_all(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);

	for (size_t round = 0; round < ROUNDS; round++) {
		g_autoptr(GString) out = g_string_new(NULL);
		g_autofree char *path = any_text(random);
		bool swapped = round % 2;
		uint64_t words[10];

		for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
			words[i] = any_word(random);

		struct cpu_limit_record read;
		struct record_body body = cpu_limit_record_encode(
			(struct cpu_limit_record){ words[0], words[1], words[2], words[3], words[4],
						   words[5], words_of(words + 6, round % 5), path },
			(struct packer){ out, swapped });

		assert_true(cpu_limit_record_decode(&body, swapped, &read));

		uint64_t numbers[] = { read.from_ns,   read.to_ns,        read.quota_ns,
				       read.period_ns, read.throttled_ns, read.throttled_periods };

		assert_memory_equal(numbers, words, sizeof numbers);
		assert_int_equal(read.pids.count, round % 5);
		for (size_t i = 0; i < read.pids.count; i++)
			assert_int_equal(words_get(read.pids, i), words[6 + i]);
		assert_string_equal(read.path, path);
		assert_false(decodes_as_command(&body, swapped));
		assert_cuts_refused(body, swapped, decodes_as_limit);
	}
}

static void the_recorders_looks_read_as_samples(void **state G_GNUC_UNUSED)
{
	struct look look = { .pid = 10,
			     .tid = 10,
			     .state = THREAD_SLEEPING,
			     .call.number = CALL_FUTEX,
			     .blocker = { .kind = BLOCKER_MUTEX_OWNER, .tid = 11 } };

	for (int is_pipe = 0; is_pipe < 2; is_pipe++) {
		OWNED(builder) *builder = sleeping_new(false);

		builder->pipe = is_pipe;
		sleepers_add_attr(builder->records);
		sleeping_exec(builder, 0, 10, "db");
		sleepers_add_sample(builder->records, &look,
				    (struct stretch){ at_ms(1), at_ms(8), at_ms(7) }, true);

		OWNED(profile) *profile = letters_load(builder, 1);
		OWNED(view) *view =
			letters_view(profile, "event off-cpu where state=lock where syscall=futex");

		assert_int_equal(view->total.period, 7 * MS);
		assert_int_equal(profile->events[0].total.samples, 0);
	}
}

static struct profile *load_make(bool swapped)
{
	OWNED(builder) *builder = sleeping_make(swapped);

	sleeping_throttle(builder, "/pod", 200, 250, WORDS(10, 20));
	sleeping_throttle(builder, "/other", 700, 710, WORDS(40));
	return letters_load(builder, 1);
}

static void assert_own_records(const struct profile *profile, const char *expected)
{
	const struct recording *recording = profile_recording(profile);
	g_autoptr(GString) text = g_string_new(NULL);
	struct command_record command;
	struct cpu_limit_record limit;
	struct record_body body;

	for (guint at = 0; recording_next_body(recording, RECORD_EVENT_UPDATE, &at, &body);) {
		if (command_record_decode(&body, recording->swapped, &command))
			g_string_append_printf(text, "%s; ", command.line);
		if (!cpu_limit_record_decode(&body, recording->swapped, &limit))
			continue;
		g_string_append(text, limit.path);
		for (size_t i = 0; i < limit.pids.count; i++)
			g_string_append_printf(text, " %d", (int)words_get(limit.pids, i));
		g_string_append(text, "; ");
	}
	assert_string_equal(text->str, expected);
}

static void a_whole_extract_keeps_them_all(void **state G_GNUC_UNUSED)
{
	for (int form = 0; form < 4; form++) {
		OWNED(profile) *profile = load_make(form & 1);
		OWNED(profile) *copy =
			extracted(profile, "", (struct export_request){ .compress = form & 2 });

		assert_folded(copy, "event off-cpu",
			      "cc:d=150000000 cc:q=50000000 make:w=980000000 pool:i=900000000 "
			      "sleep:s=490000000");
		assert_own_records(
			copy, "make Makefile; cc a.c; sh run.sh; sleep; /pod 10 20; /other 40; ");
	}
}

static void an_extract_of_a_time_clips_the_waits(void **state G_GNUC_UNUSED)
{
	static const char *const waits =
		"cc:d=100000000 make:w=300000000 pool:i=300000000 sleep:s=100000000";

	for (int swapped = 0; swapped < 2; swapped++) {
		OWNED(profile) *profile = load_make(swapped);
		OWNED(profile) *part =
			extracted(profile, "time 300ms,600ms", (struct export_request){ 0 });

		assert_folded(profile, "event off-cpu time 300ms,600ms", waits);
		assert_folded(part, "event off-cpu", waits);
		assert_own_records(part, "make Makefile; cc a.c; sleep; ");
	}
}

static void an_extract_of_a_process_tells_of_no_other(void **state G_GNUC_UNUSED)
{
	for (int swapped = 0; swapped < 2; swapped++) {
		OWNED(profile) *profile = load_make(swapped);
		g_autoptr(GString) file =
			exported("perf", profile, "pid 20", (struct export_request){ 0 });
		OWNED(profile) *part = load_exported(file);

		assert_folded(part, "event off-cpu", "cc:d=150000000 cc:q=50000000");
		assert_own_records(part, "cc a.c; /pod 20; ");
		assert_null(memmem(file->str, file->len, "run.sh", strlen("run.sh")));
	}
}

static void a_script_has_only_what_perf_would_print(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load_make(false);
	g_autoptr(GString) script = exported("script", profile, "", (struct export_request){ 0 });

	assert_text_has(script->str, "170000000 cpu-clock:");
	assert_null(strstr(script->str, SLEEPERS_NAME));
	assert_null(strstr(script->str, "pool"));
	assert_null(strstr(script->str, "Makefile"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sleeps_come_back_whole_or_not_at_all),
		cmocka_unit_test(commands_come_back_whole_or_not_at_all),
		cmocka_unit_test(limits_come_back_whole_or_not_at_all),
		cmocka_unit_test(the_recorders_looks_read_as_samples),
		cmocka_unit_test(a_whole_extract_keeps_them_all),
		cmocka_unit_test(an_extract_of_a_time_clips_the_waits),
		cmocka_unit_test(an_extract_of_a_process_tells_of_no_other),
		cmocka_unit_test(a_script_has_only_what_perf_would_print),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
