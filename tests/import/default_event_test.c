/* The default event is the whole quantity, and a table leaves no other out in silence. */
#include "analysis/query.h"
#include "support/letters.h"

/* Event N has one sample, of period 2^N. */
static struct profile *with_events(const char *names)
{
	g_auto(GStrv) events = g_strsplit(names, " ", -1);
	OWNED(builder) *builder = builder_new();

	for (char **name = events; *name; name++)
		builder_event(builder, *name, PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT);
	for (builder->attr = 0; events[builder->attr]; builder->attr++)
		builder_full_sample(builder, PERF_RECORD_MISC_USER,
				    &(struct sample){ builder_origin(builder, 5, 1, 1),
						      .period = 1U << builder->attr,
						      .weight = 1U << builder->attr,
						      .data_src = PERF_MEM_S(OP, LOAD) });
	return letters_load(builder, 1);
}

static void the_default_is_the_whole(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *events, *name;
		uint64_t period, latency;
	} cases[] = {
		{ "cycles instructions", "cycles", 1, 1 },
		{ "cpu_atom/cycles/P cpu_core/cycles/P", "cycles", 3, 3 },
		{ "cpu_atom/cycles/u cpu_atom/instructions/u cpu_core/cycles/u", "cycles:u", 5, 5 },
		{ "armv8_cortex_a53/cycles/ armv8_cortex_a72/cycles/ cycles", "cycles", 3, 3 },
		{ "cpu/mem-loads,ldlat=30/P cpu/mem-stores/P", "mem-accesses", 3, 3 },
		{ "cpu_atom/mem-loads,ldlat=30/P cpu_atom/mem-stores/P "
		  "cpu_core/mem-loads,ldlat=30/P cpu_core/mem-stores/P",
		  "mem-accesses", 15, 15 },
		{ "l1d-miss l1d-access memory instructions", "instructions", 8, 4 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		OWNED(profile) *profile = with_events(cases[i].events);
		OWNED(view) *latency = letters_view(profile, "event mem-latency");
		OWNED(view) *view = letters_view(profile, "");

		assert_string_equal(profile->events[view->event].name, cases[i].name);
		assert_int_equal(view->total.period, cases[i].period);
		assert_int_equal(latency->total.period, cases[i].latency);
	}
}

static void every_event_gets_a_column(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile =
		with_events("cpu_atom/cycles/ cpu_core/cycles/ c d e f g h i j k l");
	OWNED(query_engine) *engine = query_engine_new(profile, NULL);
	OWNED(selection) *selection = selection_new();
	struct answer answer;

	assert_true(query_run(engine, &(struct query){ .selection = selection }, &answer, NULL));

	const struct table *table = query_table(engine, &answer, "sym", true, NULL);

	assert_int_equal(table->view_count, 13);
	assert_null(query_table_notice(engine, table));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_default_is_the_whole),
		cmocka_unit_test(every_event_gets_a_column),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
