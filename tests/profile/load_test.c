#include "import/import.h"
#include "import/records.h"
#include "import/tracer.h"
#include "profile/state.h"
#include "support/letters.h"

#define USER ((uint64_t)PERF_CONTEXT_USER)
#define KERNEL ((uint64_t)PERF_CONTEXT_KERNEL)
#define AT(letter) letter_address(letter)

static struct builder *start(uint64_t more_fields)
{
	struct builder *builder = builder_new();

	builder_event(builder, "cycles", more_fields);
	letters_map_kernel(builder);
	letters_exec(builder, 1, 1, "p");
	return builder;
}

static void add(struct builder *builder, uint16_t mode, uint64_t ip, struct words chain)
{
	builder_full_sample(builder, mode,
			    &(struct sample){ .origin = builder_origin(builder, 5, 1, 1),
					      .ip = ip,
					      .period = 1,
					      .callchain = chain });
}

static void assert_chain(uint16_t mode, uint64_t ip, struct words chain, const char *expected)
{
	OWNED(builder) *builder = start(0);

	add(builder, mode, ip, chain);

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_folded(profile, "", expected);
}

static void chains_become_stacks(void **state G_GNUC_UNUSED)
{
	const uint16_t user = PERF_RECORD_MISC_USER, kernel = PERF_RECORD_MISC_KERNEL;

	assert_chain(user, AT('c'), (struct words){ 0 }, "p:c=1");
	assert_chain(kernel, AT('K'), WORDS(KERNEL, AT('K'), AT('K'), USER, AT('b'), AT('a')),
		     "p:abKK=1");
	/* A precise ip replaces the chain's first address, and skid into the kernel is dropped. */
	assert_chain(user, AT('c'), WORDS(USER, AT('b'), AT('a')), "p:ac=1");
	assert_chain(user, AT('c'), WORDS(KERNEL, AT('K'), USER, AT('c'), AT('a')), "p:ac=1");
	assert_chain(kernel, AT('K'), WORDS(USER, AT('b'), AT('a')), "p:abK=1");
	assert_chain(user, AT('b'), WORDS(USER, AT('b'), 0x7777777, 0), "p:?b=1");
	/* A return address just past a mapping belongs to it; an interrupted one does not. */
	assert_chain(user, AT('b'), WORDS(USER, AT('b'), AT('a') + 0xff0), "p:ab=1");
	assert_chain(kernel, AT('K'), WORDS(KERNEL, AT('K'), USER, AT('a') + 0xff0), "p:?K=1");
	assert_chain(PERF_RECORD_MISC_GUEST_USER, AT('a'), (struct words){ 0 }, "p:?=1");
	assert_chain(0, AT('K'), (struct words){ 0 }, "p:K=1");
}

static void execve_still_shows_the_program_that_called_it(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = start(0);

	builder_exec(builder, 4, 1, "q");
	letters_sample(builder, 5, 1, 1, 1, "aK");
	letters_sample(builder, 6, 1, 1, 2, "a");

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_folded(profile, "", "q:?=2 q:aK=1");
}

static void deferred_user_chains_join_their_samples(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = start(0);

	add(builder, PERF_RECORD_MISC_KERNEL, AT('K'),
	    WORDS(KERNEL, AT('K'), CONTEXT_USER_DEFERRED, 77));
	add(builder, PERF_RECORD_MISC_KERNEL, AT('K'),
	    WORDS(KERNEL, AT('K'), CONTEXT_USER_DEFERRED, AT('z')));
	builder_record(builder,
		       &(struct record_body){ .type = RECORD_CALLCHAIN_DEFERRED,
					      .origin = builder_origin(builder, 6, 1, 1),
					      .deferred = { 77, WORDS(AT('b'), AT('a')) } });

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_folded(profile, "", "p:K=1 p:abK=1");
}

static void a_hardware_call_stack_replaces_the_user_part(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	builder_attr_at(builder, builder_event(builder, "cycles", PERF_SAMPLE_BRANCH_STACK))
		->branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK;
	letters_exec(builder, 1, 1, "p");
	builder_full_sample(builder, PERF_RECORD_MISC_USER,
			    &(struct sample){
				    .origin = builder_origin(builder, 5, 1, 1),
				    .ip = AT('c'),
				    .period = 1,
				    .callchain = WORDS(USER, AT('c'), AT('z')),
				    .branches = WORDS(AT('b'), AT('c'), 0, AT('a'), AT('b'), 0),
			    });

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_folded(profile, "", "p:abc=1");
	assert_int_equal(profile->event_count, 1);
}

static void without_timestamps_file_order_decides(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	builder_attr_at(builder, builder_event(builder, "cycles", 0))->sample_type &=
		~(uint64_t)PERF_SAMPLE_TIME;
	letters_exec(builder, 0, 1, "first");
	letters_sample(builder, 0, 1, 1, 1, "a");
	builder_exec(builder, 0, 1, "second");
	builder_mmap(builder, 0, 1, AT('a') - 0x10, 0x1000, 0, "/no/such/z");
	letters_sample(builder, 0, 1, 1, 2, "a");

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_folded(profile, "", "first:a=1 second:z=2");
	assert_int_equal(profile->last_ns, 0);
}

static void group_reads_weigh_by_increase_in_time_order(void **state G_GNUC_UNUSED)
{
	static const uint64_t readings[][4] = { { 30, 'c', 600, 7 },
						{ 10, 'a', 100, 7 },
						{ 20, 'b', 300, 7 } };
	OWNED(builder) *builder = builder_new();

	for (int i = 0; i < 2; i++)
		builder_attr_at(builder,
				builder_event(builder, i ? "member" : "leader", PERF_SAMPLE_READ))
			->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	letters_exec(builder, 1, 1, "p");
	for (size_t i = 0; i < G_N_ELEMENTS(readings); i++)
		builder_full_sample(builder, PERF_RECORD_MISC_USER,
				    &(struct sample){
					    .origin = builder_origin(builder, readings[i][0], 1, 1),
					    .ip = AT((char)readings[i][1]),
					    .read = WORDS(2, readings[i][2], BUILDER_FIRST_ID,
							  readings[i][3], BUILDER_FIRST_ID + 1),
				    });

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_folded(profile, "", "p:a=100 p:b=200 p:c=300");
	assert_folded(profile, "event member", "p:a=7");
}

static void a_sample_of_no_event_is_counted_and_skipped(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	builder_event(builder, "cycles", 0);
	builder_event(builder, "cycles", 0);
	letters_exec(builder, 1, 1, "p");
	builder_full_sample(builder, PERF_RECORD_MISC_USER,
			    &(struct sample){ .origin = { .id = 999 }, .ip = AT('a') });
	builder->attr = 1;
	letters_sample(builder, 5, 1, 2, 3, "b");

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_int_equal(profile->faults.unreadable_samples, 1);
	assert_folded(profile, "event 'cycles#2'", ":2:b=3");
	assert_int_equal(profile_find_row(profile, profile->sources, profile->samples.position[0]),
			 0);
	assert_int_equal(
		profile_find_row(profile, profile->sources, profile->samples.position[0] - 8),
		NO_ID);
}

static struct builder *random_recording(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	struct builder *builder = start(0);
	uint64_t chain[12] = { USER };

	for (uint32_t pid = 2; pid < 40; pid++)
		builder_fork(builder, 2, pid, pid, 1, 1);
	for (uint64_t i = 0; i < 30000; i++) {
		uint32_t pid = (uint32_t)g_rand_int_range(random, 1, 40);
		size_t length = (size_t)g_rand_int_range(random, 2, G_N_ELEMENTS(chain));

		for (size_t depth = 1; depth < length; depth++)
			chain[depth] = AT((char)g_rand_int_range(random, 'a', 'f')) +
				       g_rand_int(random) % (length < 5 ? 2 : 2000);
		builder_sample(builder, 10 + i, pid, pid, i, words_of(chain, length));
	}
	return builder;
}

static void stacks_do_not_depend_on_the_number_of_threads(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = random_recording();
	OWNED(profile) *alone = letters_load(builder, 1);
	OWNED(profile) *together = letters_load(builder, 5);
	OWNED(tracer) *tracer = tracer_new(together);

	assert_true(profile_recording(alone)->block_count > 5);
	assert_true(alone->stacks->count < alone->samples.count);
	assert_int_equal(alone->location_count, together->location_count);
	assert_memory_equal(alone->locations, together->locations,
			    alone->location_count * sizeof(struct location));
	assert_int_equal(alone->stacks->count, together->stacks->count);
	assert_memory_equal(alone->samples.thread, together->samples.thread,
			    alone->samples.count * sizeof(uint32_t));
	for (uint32_t row = 0; row < together->samples.count; row++) {
		struct trace trace = tracer_run(tracer, row);
		const struct sequence *stack =
			sequences_get(alone->stacks, alone->samples.stack[row]);

		assert_int_equal(trace.count, stack->length);
		assert_memory_equal(stack,
				    sequences_get(together->stacks, together->samples.stack[row]),
				    (stack->length + 1) * sizeof *stack->items);
		for (const struct traced_frame *frame = trace.frames;
		     frame < trace.frames + trace.count; frame++) {
			assert_int_equal(together->locations[frame->location].object,
					 frame->mapping->object);
			assert_int_equal(
				together->locations[frame->location].offset,
				mapping_offset(frame->mapping, frame->address - !frame->exact));
		}
	}
}

static void a_cancelled_load_gives_an_error(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = start(0);
	struct progress progress = { .cancelled = true };
	g_autoptr(GError) error = NULL;

	letters_sample(builder, 5, 1, 1, 1, "a");
	assert_null(profile_load(builder_open(builder), &(struct load_options){ .jobs = 2 },
				 &progress, &error));
	assert_int_equal(error->code, ERROR_CANCELLED);
}

static void a_copy_of_summary_rows_has_room_for_more(void **state G_GNUC_UNUSED)
{
	struct samples samples = { 0 };

	for (uint64_t count = 2; count < 7; count++)
		samples_add_summary(&samples, 0, 0, 0,
				    (struct cost){ .period = 9, .samples = count });

	struct samples copy = samples_copy(&samples, 1);

	samples_reserve(&copy, 2);
	samples_derive_row(&copy, 0, 1, 5);
	samples_derive_row(&copy, 3, 1, 5);
	assert_memory_equal(copy.sample_count, ((uint64_t[]){ 3, 4, 5, 6, 3, 6 }),
			    6 * sizeof(uint64_t));
	samples_fini(&copy);
	samples_fini(&samples);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_copy_of_summary_rows_has_room_for_more),
		cmocka_unit_test(chains_become_stacks),
		cmocka_unit_test(execve_still_shows_the_program_that_called_it),
		cmocka_unit_test(deferred_user_chains_join_their_samples),
		cmocka_unit_test(a_hardware_call_stack_replaces_the_user_part),
		cmocka_unit_test(without_timestamps_file_order_decides),
		cmocka_unit_test(group_reads_weigh_by_increase_in_time_order),
		cmocka_unit_test(a_sample_of_no_event_is_counted_and_skipped),
		cmocka_unit_test(stacks_do_not_depend_on_the_number_of_threads),
		cmocka_unit_test(a_cancelled_load_gives_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
