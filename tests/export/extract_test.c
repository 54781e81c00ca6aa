#include "export/records/extract.h"
#include "format/simpleperf.h"
#include "format/tracepoint.h"
#include "import/records.h"
#include "rewrite/callchains.h"
#include "support/exported.h"
#include "support/sandbox.h"

/* The extract has the samples that the words select, with the same names, weights and stacks. */
static void assert_faithful(struct profile *profile, const char *words,
			    struct export_request request)
{
	OWNED(profile) *copy = extracted(profile, words, request);
	g_autoptr(GString) expected =
		exported("script", profile, words, (struct export_request){ 0 });

	assert_exported("script", copy, "", expected->str);
}

static bool mentions(const GString *file, const char *text)
{
	return memmem(file->str, file->len, text, strlen(text));
}

static void every_record_survives_any_container(G_GNUC_UNUSED void **state)
{
	for (unsigned variant = 0; variant < 16; variant++) {
		OWNED(builder) *builder = builder_new();

		builder->swapped = variant & 1;
		builder->pipe = variant & 2;
		builder->compress = variant & 4 && !builder->pipe;
		letters_exec(builder, 1, 7, "sh");
		letters_exec(builder, 1, 8, "idle");
		letters_sample(builder, 2, 7, 7, 5, "abc");
		builder_raw_record(builder, 55, 0, (struct bytes){ (const uint8_t *)"unknown", 8 });
		builder_string_feature(builder, FEATURE_HOSTNAME, "host");

		OWNED(profile) *profile = letters_load(builder, 1);
		OWNED(profile) *copy =
			extracted(profile, "", (struct export_request){ .compress = variant & 8 });

		assert_folded(copy, "", "sh:abc=5");
		assert_int_equal(recording_type_count(profile_recording(copy), PERF_RECORD_MMAP2),
				 52);
		assert_int_equal(recording_type_count(profile_recording(copy), 55), 1);
		assert_int_equal(recording_type_count(profile_recording(copy), RECORD_COMPRESSED) >
					 0,
				 variant >= 8);
		assert_string_equal(profile_recording(copy)->hostname, "host");
		assert_faithful(profile, "--pid 7", (struct export_request){ 0 });
	}
}

static void add_secret_parent(struct builder *builder, uint32_t pid)
{
	struct packer command = builder_feature(builder, FEATURE_COMMAND_LINE);
	OWNED(embedded_files) *files = embedded_files_new();

	packer_number(command, 2, 4);
	feature_put_string(command, "perf");
	feature_put_string(command, "./secret");
	builder_string_feature(builder, FEATURE_COUNT - 1, "secret");
	builder_build_id(builder, "/no/such/secret", (struct build_id){ { 1 }, 20 });
	builder_build_id(builder, "/no/such/a", (struct build_id){ { 2 }, 20 });
	embedded_files_add_symbol(files,
				  embedded_files_add(files, "/no/such/secret", EMBEDDED_ELF, 0),
				  (struct embedded_symbol){ 0, 0x100, "secret_function" });
	embedded_files_add_symbol(files, embedded_files_add(files, "/no/such/b", EMBEDDED_ELF, 0),
				  (struct embedded_symbol){ 0, 0x100, "shared" });
	embedded_files_encode(files, builder_feature(builder, FEATURE_FILE));
	letters_exec(builder, 1, pid, "secret");
	builder_mmap(builder, 2, pid, 0x1000, 0x1000, 0, "/no/such/secret");
	builder_sample(builder, 3, pid, pid, 1, WORDS(0x1010));
}

static void add_machine_records(struct builder *builder, uint32_t other, uint32_t kept)
{
	struct origin by_other = builder_origin(builder, 20, other, other);
	struct origin by_kept = builder_origin(builder, 20, kept, kept);
	struct thread_record other_task = { .pid = other, .tid = other };

	builder_record(builder, &(struct record_body){ .type = PERF_RECORD_LOST,
						       .origin = by_other,
						       .lost = { 0, 3 } });
	builder_record(builder, &(struct record_body){ .type = PERF_RECORD_CGROUP,
						       .origin = by_other,
						       .cgroup = { 9, "/secret" } });
	builder_record(builder, &(struct record_body){ .type = PERF_RECORD_NAMESPACES,
						       .origin = by_other,
						       .thread = other_task });
	builder_record(builder, &(struct record_body){ .type = PERF_RECORD_SWITCH_CPU_WIDE,
						       .origin = by_other });
	builder_record(builder, &(struct record_body){ .type = PERF_RECORD_SWITCH_CPU_WIDE,
						       .origin = by_kept,
						       .thread = other_task });
	builder_record(builder, &(struct record_body){ .type = PERF_RECORD_COMM,
						       .origin = by_kept,
						       .comm = { kept, kept, "w" },
						       .tail = { (const uint8_t *)"secret", 6 } });
	builder_raw_record(builder, RECORD_FINISHED_ROUND, 0, (struct bytes){ 0 });
}

static void nothing_tells_of_other_processes(G_GNUC_UNUSED void **state)
{
	const uint32_t parent = 0x50505050; /* "PPPP" */
	OWNED(builder) *builder = builder_new();

	letters_map_kernel(builder);
	add_secret_parent(builder, parent);
	builder_comm(builder, 4, parent, parent, "worker");
	builder_fork(builder, 5, 8, 8, parent, parent);
	letters_sample(builder, 6, 8, 8, 5, "abK");
	add_machine_records(builder, parent, 8);
	packer_words(builder_feature(builder, FEATURE_SAMPLE_TIME), WORDS(3, 6));

	OWNED(profile) *profile = letters_load(builder, 1);
	g_autoptr(GString) file =
		exported("perf", profile, "--pid 8", (struct export_request){ 0 });
	OWNED(profile) *copy = load_exported(file);

	assert_false(mentions(file, "secret"));
	assert_false(mentions(file, "PPPP"));
	assert_true(mentions(file, "shared"));
	assert_int_equal(profile_recording(copy)->build_ids->len, 1);
	assert_int_equal(profile_model(copy)->lost, 3);
	assert_int_equal(recording_type_count(profile_recording(copy), PERF_RECORD_SWITCH_CPU_WIDE),
			 1);
	assert_int_equal(recording_type_count(profile_recording(copy), RECORD_FINISHED_ROUND), 1);
	assert_memory_equal(profile_recording(copy)->features[FEATURE_SAMPLE_TIME].data,
			    WORDS(6, 6).bytes, 16);
	assert_faithful(profile, "--pid 8", (struct export_request){ 0 });
}

static void tracing_data_loses_the_command_names(G_GNUC_UNUSED void **state)
{
	static const char commands[] = "99 secret\n";
	OWNED(builder) *builder = builder_new();

	builder_tracepoint(builder, "net", "drop",
			   "\tfield:int length;\toffset:8;\tsize:4;\tsigned:1;\n", "\"\"");
	builder_raw_sample(builder, 1, 7, 7, WORDS(1),
			   (struct bytes){ (const uint8_t *)"twelve bytes", 12 });

	OWNED(profile) *profile = letters_load(builder, 1);
	struct bytes *feature = &profile_recording(profile)->features[FEATURE_TRACING_DATA];
	g_autoptr(GString) data =
		g_string_new_len((const char *)feature->data, (gssize)feature->size);

	packer_number((struct packer){ data, false }, strlen(commands), 8);
	*feature = bytes_of_buffer(g_string_append(data, commands));

	g_autoptr(GString) file =
		exported("perf", profile, "--pid 7", (struct export_request){ 0 });
	OWNED(profile) *copy = load_exported(file);

	assert_false(mentions(file, "secret"));
	assert_string_equal(tracepoint_field_names(profile_recording(copy), 0)[0], "length");
}

/* A few pids fork one another, are reused, exec, map over what they inherited, and are sampled. */
static struct profile *random_history(uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	OWNED(builder) *builder = builder_new();

	letters_exec(builder, 1, 1, "init");
	for (uint64_t time_ns = 2000; time_ns < 150000; time_ns += 1000) {
		uint32_t pid = 1 + g_rand_int(random) % 4,
			 other = 1 + (pid + g_rand_int(random) % 3) % 4;
		uint32_t action = g_rand_int(random) % 20;
		char stack[] = { (char)g_rand_int_range(random, 'a', 'f'),
				 (char)g_rand_int_range(random, 'a', 'f'), 0 };
		g_autofree char *name = g_strdup_printf("/no/%u", (unsigned)time_ns);

		if (action < 3)
			builder_fork(builder, time_ns, pid, pid, other, other);
		else if (action < 4)
			letters_exec(builder, time_ns, pid, name);
		else if (action < 5)
			builder_comm(builder, time_ns, pid, pid, name);
		else if (action < 9)
			builder_mmap(builder, time_ns, pid, letter_address(stack[0]) - 0x10,
				     (uint64_t)(stack[1] - 'a' + 1) << 15, 0, name);
		else
			letters_sample(builder, time_ns, pid, pid, action, stack);
	}
	return letters_load(builder, 1);
}

static void any_selection_resolves_as_in_the_original(G_GNUC_UNUSED void **state)
{
	static const char *const selections[] = { "--pid 2", "--pid 1,3", "--time 40%,70%",
						  "--focus b" };

	for (uint32_t seed = 0; seed < 40; seed++) {
		OWNED(profile) *profile = random_history(seed);

		for (size_t i = 0; i < G_N_ELEMENTS(selections); i++)
			assert_faithful(profile, selections[i], (struct export_request){ 0 });
	}
}

static void an_opened_extract_is_the_written_one(G_GNUC_UNUSED void **state)
{
	OWNED(profile) *profile = random_history(1);
	OWNED(view) *view = letters_view(profile, "--pid 2");
	g_autoptr(GString) file =
		exported("perf", profile, "--pid 2", (struct export_request){ 0 });
	OWNED(recording) *opened = extract_open(&(struct export_request){ .view = view }, NULL);
	const struct block *block = &opened->blocks[0];

	assert_int_equal(opened->size, file->len);
	assert_memory_equal(block->bytes - block->position, file->str, file->len);
}

static void an_older_file_does_not_get_the_newer_ones_build_id(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();

	builder_event(builder, "cycles", 0);
	for (uint32_t pid = 1; pid <= 2; pid++) {
		builder_record(builder, &(struct record_body){
						.type = PERF_RECORD_MMAP2,
						.misc = PERF_RECORD_MISC_USER,
						.origin = builder_origin(builder, pid, pid, pid),
						.mmap = { pid, pid, 0x1000, 0x1000, .inode = pid,
							  .path = "/no/such/rebuilt" },
					});
		builder_sample(builder, 5, pid, pid, 1, WORDS(0x1010));
	}
	builder_build_id(builder, "/no/such/rebuilt", (struct build_id){ { 1 }, 20 });

	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(profile) *older = extracted(profile, "--pid 1", (struct export_request){ 0 });
	OWNED(profile) *newer = extracted(profile, "--pid 2", (struct export_request){ 0 });

	assert_int_equal(profile_recording(older)->build_ids->len, 0);
	assert_int_equal(profile_recording(newer)->build_ids->len, 1);
}

static void copies_keep_what_files_are_judged_by(G_GNUC_UNUSED void **state)
{
	const int64_t written_ns = 1500000000123456789;

	for (unsigned variant = 0; variant < 8; variant++) {
		OWNED(builder) *builder = builder_new();

		builder->swapped = variant & 1;
		letters_exec(builder, 1, 7, "sh");
		letters_sample(builder, 2, 7, 7, 5, "a");
		builder_string_feature(builder, FEATURE_BOOT_ID, "0123-4567");

		struct packer clock = builder_feature(builder, FEATURE_CLOCK_DATA);

		for (uint64_t field = 1; field <= 4; field++)
			packer_number(clock, field, field <= 2 ? 4 : 8);

		OWNED(profile) *profile = letters_load(builder, 1);

		profile_recording(profile)->mtime_ns = written_ns;

		g_autoptr(GString) file =
			exported(variant & 2 ? "quipper" : "perf", profile,
				 variant & 4 ? "--pid 7" : "", (struct export_request){ 0 });
		OWNED(profile) *first = load_exported(file);
		OWNED(profile) *second = extracted(first, "--pid 7", (struct export_request){ 0 });
		struct cursor boot = recording_feature(profile_recording(second), FEATURE_BOOT_ID);
		struct cursor times =
			recording_feature(profile_recording(second), FEATURE_CLOCK_DATA);

		assert_int_equal(profile_recording(second)->mtime_ns, written_ns);
		assert_string_equal((const char *)feature_read_string(&boot).data, "0123-4567");
		for (uint64_t field = 1; field <= 4; field++)
			assert_int_equal(field <= 2 ? cursor_u32(&times) : cursor_u64(&times),
					 field);
	}
}

static struct profile *group_profile(bool swapped)
{
	static const uint64_t totals[][2] = { { 10, 1 }, { 30, 1 }, { 70, 4 }, { 150, 9 } };
	OWNED(builder) *builder = builder_new();

	builder->swapped = swapped;
	for (int i = 0; i < 2; i++)
		builder_attr_at(builder,
				builder_event(builder, i ? "faults" : "cycles", PERF_SAMPLE_READ))
			->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	letters_exec(builder, 1, 7, "sh");
	/* The file has them in another order than time. */
	for (size_t i = G_N_ELEMENTS(totals); i-- > 0;)
		builder_full_sample(builder, PERF_RECORD_MISC_USER,
				    &(struct sample){
					    .origin = builder_origin(builder, 1000 * (i + 1), 7, 7),
					    .ip = letter_address((char)('a' + i)),
					    .read = WORDS(2, totals[i][0], BUILDER_FIRST_ID,
							  totals[i][1], BUILDER_FIRST_ID + 1),
				    });
	return letters_load(builder, 1);
}

static void group_counters_keep_their_increases(G_GNUC_UNUSED void **state)
{
	for (int swapped = 0; swapped < 2; swapped++) {
		OWNED(profile) *profile = group_profile(swapped);
		OWNED(profile) *copy =
			extracted(profile, "--ignore a|c", (struct export_request){ 0 });

		assert_folded(copy, "--event cycles", "sh:b=20 sh:d=80");
		assert_folded(copy, "--event faults", "sh:d=5");
		assert_faithful(profile, "--event faults", (struct export_request){ 0 });
	}
}

/* Generated code has no unwind rules, so its frame pointers are followed. */
static struct profile *stack_copy_profile(void)
{
	const uint64_t stack[512] = { 0x7010, 0x1200, 0, 0x1300 };
	OWNED(builder) *builder = builder_new();

	copy_stacks(builder);
	letters_map_kernel(builder);
	builder_exec(builder, 1, 6, "jit");
	builder_mmap(builder, 2, 6, 0x1000, 0x1000, 0, "//anon");
	builder_fork(builder, 3, 7, 7, 6, 6);

	struct sample sample = stack_copy_sample(builder, 7, WORDS(0x7000, 0x7000, 0x1100),
						 words_of(stack, G_N_ELEMENTS(stack)));

	builder_full_sample(builder, PERF_RECORD_MISC_USER, &sample);
	sample.ip = letter_address('K');
	sample.callchain = WORDS(PERF_CONTEXT_KERNEL, sample.ip, sample.ip + 9);
	builder_full_sample(builder, PERF_RECORD_MISC_KERNEL, &sample);
	return letters_load(builder, 1);
}

static void assert_same_places(const struct profile *a, const struct profile *b)
{
	assert_int_equal(a->samples.count, b->samples.count);
	for (uint32_t row = 0; row < a->samples.count; row++) {
		const struct sequence *left = sequences_get(a->stacks, a->samples.stack[row]);
		const struct sequence *right = sequences_get(b->stacks, b->samples.stack[row]);

		assert_int_equal(left->length, right->length);
		for (uint32_t i = 0; i < left->length; i++)
			assert_int_equal(a->locations[left->items[i]].offset,
					 b->locations[right->items[i]].offset);
	}
}

static void unwinding_replaces_stack_copies_by_callchains(G_GNUC_UNUSED void **state)
{
	OWNED(profile) *profile = stack_copy_profile();
	OWNED(profile) *unwound =
		extracted(profile, "--pid 7", (struct export_request){ .unwind = true });
	OWNED(profile) *plain = extracted(profile, "--pid 7", (struct export_request){ 0 });
	const struct attr *attr = &profile_recording(unwound)->attrs[0];

	assert_int_equal(sequences_get(profile->stacks, profile->samples.stack[1])->length, 5);
	assert_same_places(profile, unwound);
	assert_same_places(profile, plain);
	assert_int_equal(attr->sample_type, BUILDER_SAMPLE_TYPE);
	assert_false(attr_has_flag(attr, ATTR_EXCLUDE_CALLCHAIN_USER));
	assert_true(profile_recording(unwound)->size < profile_recording(plain)->size / 4);
}

static void a_chosen_sample_loses_the_bytes_that_are_not_its_own(G_GNUC_UNUSED void **state)
{
	static const uint8_t stack[16] = "own datasecret";
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	OWNED(builder) *builder = builder_new();

	copy_stacks(builder);
	builder_attr_at(builder, 0)->sample_type |= PERF_SAMPLE_AUX;

	struct sample sample = stack_copy_sample(builder, 7, WORDS(0, 0x7000, 0x1100), WORDS(0));

	sample.user_stack = (struct bytes){ stack, sizeof stack };
	sample.aux = (struct bytes){ stack + 8, 8 };
	builder_full_sample(builder, PERF_RECORD_MISC_USER, &sample);

	OWNED(profile) *profile = letters_load(builder, 1);
	g_autoptr(GString) whole = exported("perf", profile, "", (struct export_request){ 0 });
	g_autoptr(GString) chosen =
		exported("perf", profile, "--pid 7", (struct export_request){ .notices = notices });
	OWNED(profile) *copy = load_exported(chosen);

	assert_true(mentions(whole, "own data"));
	assert_false(mentions(whole, "own datasecret"));
	assert_true(mentions(whole, "secret")); /* as the AUX data */
	assert_true(mentions(chosen, "own data"));
	assert_false(mentions(chosen, "secret"));
	assert_non_null(strstr(notices->pdata[0], "hardware trace"));
	assert_same_places(profile, copy);
}

static void simpleperfs_unmeasured_stack_copy_stays(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();

	copy_stacks(builder);

	struct sample sample = stack_copy_sample(builder, 7, WORDS(0, 0x7000, 0x1100), WORDS(0));

	sample.user_stack = (struct bytes){ (const uint8_t *)"own data", 8 };
	sample.user_stack_valid = 0;
	builder_full_sample(builder, PERF_RECORD_MISC_USER, &sample);

	OWNED(profile) *profile = letters_load(builder, 1);

	for (int simpleperf = 0; simpleperf < 2; simpleperf++) {
		profile_recording(profile)->simpleperf = simpleperf;

		g_autoptr(GString) file =
			exported("perf", profile, "", (struct export_request){ 0 });

		assert_int_equal(mentions(file, "own data"), simpleperf);
	}
}

static void any_selection_drops_the_arguments(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();
	struct packer command = builder_feature(builder, FEATURE_COMMAND_LINE);

	packer_number(command, 2, 4);
	feature_put_string(command, "perf");
	feature_put_string(command, "--password=secret");
	letters_exec(builder, 1, 7, "sh");
	letters_sample(builder, 2, 7, 7, 5, "a");

	OWNED(profile) *profile = letters_load(builder, 1);
	g_autoptr(GString) whole = exported("perf", profile, "", (struct export_request){ 0 });
	g_autoptr(GString) part =
		exported("perf", profile, "--pid 7", (struct export_request){ 0 });

	assert_true(mentions(whole, "secret"));
	assert_false(mentions(part, "secret"));
}

static void an_interrupted_frame_keeps_its_exact_address(G_GNUC_UNUSED void **state)
{
	const struct traced_frame frames[] = {
		{ .address = 0x100, .exact = true },
		{ .address = 0x200 },
		{ .address = 0x300, .exact = true },
	};
	struct trace trace = { .frames = frames, .count = G_N_ELEMENTS(frames) };
	g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint64_t));

	callchain_from_trace(&(struct recording){ 0 }, PERF_RECORD_MISC_USER, trace, words);
	assert_memory_equal(words->data, WORDS(PERF_CONTEXT_USER, 0x100, 0x200, 0x301).bytes, 32);
	callchain_from_trace(&(struct recording){ .simpleperf = true }, PERF_RECORD_MISC_USER,
			     trace, words);
	assert_memory_equal(words->data, WORDS(PERF_CONTEXT_USER, 0x100, 0x1ff, 0x300).bytes, 32);
}

static void embedded_symbols_outlast_the_binaries(G_GNUC_UNUSED void **state)
{
	OWNED(profile) *profile = inlining_profile();
	g_autoptr(GString) file =
		exported("perf", profile, "",
			 (struct export_request){ .unwind = true, .embed_symbols = true });

	sandbox_run("rm program");

	OWNED(profile) *copy = load_exported(file);

	assert_folded(copy, "", "program;outer 9");
}

static void the_user_is_told_what_an_extract_cannot_do(G_GNUC_UNUSED void **state)
{
	OWNED(profile) *profile = stack_copy_profile();
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);

	profile_free(
		extracted(profile, "--hide x",
			  (struct export_request){ .notices = notices, .embed_symbols = true }));
	assert_int_equal(notices->len, 2);
	assert_non_null(strstr(notices->pdata[0], "--hide"));
	assert_non_null(strstr(notices->pdata[1], "--unwind"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_record_survives_any_container),
		cmocka_unit_test(nothing_tells_of_other_processes),
		cmocka_unit_test(tracing_data_loses_the_command_names),
		cmocka_unit_test(any_selection_resolves_as_in_the_original),
		cmocka_unit_test(an_opened_extract_is_the_written_one),
		cmocka_unit_test(an_older_file_does_not_get_the_newer_ones_build_id),
		cmocka_unit_test(copies_keep_what_files_are_judged_by),
		cmocka_unit_test(group_counters_keep_their_increases),
		cmocka_unit_test(unwinding_replaces_stack_copies_by_callchains),
		cmocka_unit_test(a_chosen_sample_loses_the_bytes_that_are_not_its_own),
		cmocka_unit_test(simpleperfs_unmeasured_stack_copy_stays),
		cmocka_unit_test(any_selection_drops_the_arguments),
		cmocka_unit_test(an_interrupted_frame_keeps_its_exact_address),
		cmocka_unit_test(embedded_symbols_outlast_the_binaries),
		cmocka_unit_test(the_user_is_told_what_an_extract_cannot_do),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
