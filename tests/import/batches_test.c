/* However a recording is cut into batches, the profile is that of reading it whole. */
#include "import/import.h"
#include "import/records.h"
#include "support/exported.h"
#include "support/sandbox.h"

enum {
	PROCESSES = 5,
	ROUNDS = 40,
	SAMPLES_PER_ROUND = 6000,
};

/* Two CPUs, whose buffers are written one after the other, so that times go back within a round. */
static void add_round(struct builder *builder, GRand *random, uint64_t round)
{
	for (builder->cpu = 0; builder->cpu < 2; builder->cpu++) {
		for (uint64_t i = 0; i < SAMPLES_PER_ROUND / 2; i++) {
			/* The second buffer is emptied later, so it reaches into the next round's
			 * time. */
			uint64_t time_ns =
				100 + (round * SAMPLES_PER_ROUND + 2 * i + builder->cpu * 601) * 10;
			uint32_t pid = (uint32_t)g_rand_int_range(random, 1, PROCESSES + 1);
			char stack[8] = { 0 },
			     name[] = { (char)g_rand_int_range(random, 'A', 'E'), 0 };

			for (int depth = g_rand_int_range(random, 1, 8); depth-- > 0;)
				stack[depth] =
					(char)g_rand_int_range(random, 'a', 'd' + (int)round / 8);
			if (g_rand_int_range(random, 0, 1000) == 0)
				letters_exec(builder, time_ns, pid, name);
			else
				letters_sample(builder, time_ns, pid, pid, i % 7 + 1, stack);
		}
	}
	builder_raw_record(builder, RECORD_FINISHED_ROUND, 0, (struct bytes){ 0 });
}

static struct builder *long_recording(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(14);
	struct builder *builder = builder_new();

	for (uint32_t pid = 1; pid <= PROCESSES; pid++)
		letters_exec(builder, 1, pid, "first");
	for (uint64_t round = 0; round < ROUNDS; round++)
		add_round(builder, random, round);
	return builder;
}

static char *folded_whole(struct builder *builder)
{
	OWNED(profile) *profile = letters_load(builder, 1);

	return letters_folded(profile, "");
}

/* Looks at every batch, as the browser may. The first look is kept until the end. */
static struct profile *import_with_looks(const char *path, unsigned jobs, unsigned *looks)
{
	struct import_options options = { &(struct load_options){ .jobs = jobs },
					  .in_batches = true };
	OWNED(import) *import = import_new(&path, 1, &options);
	OWNED(profile) *first = NULL;
	g_autofree char *first_folded = NULL;

	while (!import_is_done(import)) {
		assert_true(import_step(import, NULL));

		OWNED(profile) *partial =
			import_is_done(import) ? NULL : import_snapshot(import, false);

		if (!partial)
			continue;
		assert_true(partial->partial && partial->share_read > 0 && partial->share_read < 1);
		assert_int_equal(partial->events[0].total.samples, import_row_count(import));
		if ((*looks)++ == 0) {
			first_folded = letters_folded(partial, "");
			first = g_steal_pointer(&partial);
		}
	}

	struct profile *whole = import_finish(import, NULL);

	assert_non_null(first);
	assert_folded(first, "", first_folded);
	return whole;
}

static void batches_give_the_whole_profile(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = long_recording();
	g_autofree char *expected = folded_whole(builder);

	for (unsigned jobs = 1; jobs <= 3; jobs += 2) {
		unsigned looks = 0;

		builder->compress = jobs > 1;
		builder_save(builder, "long.data");

		OWNED(profile) *profile = import_with_looks("long.data", jobs, &looks);

		assert_false(profile->partial);
		assert_true(looks > (builder->compress ? 3 : 0));
		assert_folded(profile, "", expected);
	}
}

static void a_record_that_comes_late_is_not_lost(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = long_recording();
	unsigned looks = 0;

	builder_comm(builder, 2, 1, 1, "late");
	builder_save(builder, "late.data");

	g_autofree char *expected = folded_whole(builder);
	OWNED(profile) *profile = import_with_looks("late.data", 2, &looks);

	assert_non_null(strstr(expected, "late:"));
	assert_folded(profile, "", expected);
}

static void dropped_samples_come_back_when_needed(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = long_recording();
	OWNED(profile) *plain = letters_load(builder, 1);
	struct sample sample;

	builder->compress = true;
	builder_save(builder, "packed.data");

	OWNED(profile) *packed =
		profile_open("packed.data", &(struct load_options){ .jobs = 2 }, NULL, NULL);

	assert_false(profile_row_sample(packed, 100, &sample));
	assert_true(profile_require_records(packed, NULL));

	g_autoptr(GString) expected =
		exported("script", plain, "time 40%,41%", (struct export_request){ 0 });

	assert_true(expected->len > 10000);
	assert_exported("script", packed, "time 40%,41%", expected->str);
}

static void a_snapshot_has_the_samples_that_waits_and_counters_need(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = long_recording();
	const struct load_options load = { .jobs = 1 };
	struct sample sample;

	builder_event(builder, "with fields", PERF_SAMPLE_RAW);
	builder->compress = true;
	builder_save(builder, "raw.data");

	OWNED(import) *import =
		import_new((const char *[]){ "raw.data" }, 1,
			   &(struct import_options){ .load = &load, .in_batches = true });

	while (!import_row_count(import))
		assert_true(import_step(import, NULL));

	OWNED(profile) *partial = import_snapshot(import, false);

	assert_true(profile_row_sample(partial, 100, &sample));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(batches_give_the_whole_profile),
		cmocka_unit_test(a_record_that_comes_late_is_not_lost),
		cmocka_unit_test(dropped_samples_come_back_when_needed),
		cmocka_unit_test(a_snapshot_has_the_samples_that_waits_and_counters_need),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
