/* The kernel sampler's parts, on made-up rings and a made-up /proc. */
#include "base/placeholders.h"
#include "live/header.h"
#include "live/kernel/collector.h"
#include "live/kernel/events.h"
#include "live/proc/listing.h"
#include "live/proc/processes.h"
#include "live/registers.h"
#include "live/sampling_words.h"
#include "live/stack_tops.h"
#include "live/unsampled.h"
#include "support/records.h"
#include "support/sandbox.h"
#include "support/test.h"
#include "symbols/held_files.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
	RINGS = 2,
	RING_SIZE = 4096,
	COPY_SIZE = 512,
	KERNEL_ID = 700, /* of the first attr on the first ring */
	STACK = 0x7000000,
	PERIOD = 1000,
};

/* A clock and the samples of switches, each on two CPUs. */
struct made_up {
	struct event_list list;
	struct event_set set;
	struct perf_event_mmap_page controls[RINGS];
	uint8_t data[RINGS][RING_SIZE];
	struct stack_tops tops;
	struct recording *header;
	struct collector collector;
};

static struct made_up *made_up_new(void)
{
	struct made_up *machine = g_new0(struct made_up, 1);
	struct attr attr = { .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
					    PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					    PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
					    STACK_COPY_FIELDS | PERF_SAMPLE_CGROUP,
			     .sample_regs_user = UINT32_MAX,
			     .flags = ATTR_BIT(ATTR_SAMPLE_ID_ALL) | ATTR_BIT(ATTR_CGROUP),
			     .name = (char *)"event" };

	machine->list.attrs = g_array_append_vals(g_array_new(false, false, sizeof attr),
						  (struct attr[]){ attr, attr }, 2);
	machine->set.rings = g_array_new(false, false, sizeof(struct ring));
	machine->set.attr_of_id = g_array_new(false, false, sizeof(uint32_t));
	index_init(&machine->set.ids, sizeof(uint64_t));
	for (uint64_t id = KERNEL_ID; id < KERNEL_ID + 2 * RINGS; id++) {
		index_intern(&machine->set.ids, &id, sizeof id);
		g_array_append_vals(machine->set.attr_of_id, &(uint32_t){ id % 2 }, 1);
	}
	for (size_t i = 0; i < RINGS; i++)
		g_array_append_vals(machine->set.rings,
				    &(struct ring){ .control = &machine->controls[i],
						    .data = machine->data[i],
						    .size = RING_SIZE },
				    1);
	machine->header = header_open(machine->list.attrs);
	machine->collector = (struct collector){ .header = machine->header,
						 .set = &machine->set,
						 .stack_tops = &machine->tops,
						 .switch_attr = 1,
						 .takes_samples = true };
	collector_init(&machine->collector);
	return machine;
}

static void made_up_free(struct made_up *machine)
{
	collector_fini(&machine->collector);
	recording_free(machine->header);
	g_array_unref(machine->set.rings);
	g_array_unref(machine->set.attr_of_id);
	index_fini(&machine->set.ids);
	g_array_unref(machine->list.attrs);
	g_free(machine);
}
DEFINE_OWNED(made_up);

static void put(struct made_up *machine, size_t ring, struct record_body body)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	struct perf_event_mmap_page *control = &machine->controls[ring];

	assert_true(record_encode(machine->header->attrs, &body, (struct packer){ .out = bytes }));
	assert_true(control->data_head - control->data_tail + bytes->len <= RING_SIZE);
	for (size_t i = 0; i < bytes->len; i++)
		machine->data[ring][control->data_head++ % RING_SIZE] = (uint8_t)bytes->str[i];
}

static struct origin origin_on(size_t ring, uint32_t attr, uint64_t time_ns)
{
	return (struct origin){
		.pid = 7, .tid = 7, .time_ns = time_ns, .id = KERNEL_ID + 2 * ring + attr
	};
}

/* Each byte of its stack is its time's lowest. */
static void put_sample(struct made_up *machine, size_t ring, uint32_t attr, uint64_t time_ns,
		       uint64_t valid)
{
	uint64_t registers[32] = { [STACK_REGISTER_INDEX] = STACK };
	uint8_t stack[COPY_SIZE];

	memset(stack, (uint8_t)time_ns, sizeof stack);
	put(machine, ring,
	    (struct record_body){
		    .type = PERF_RECORD_SAMPLE,
		    .sample = { .origin = origin_on(ring, attr, time_ns),
				.period = PERIOD,
				.user_registers = { .abi = PERF_SAMPLE_REGS_ABI_64,
						    .values = words_of(registers,
								       G_N_ELEMENTS(registers)) },
				.user_stack = { stack, sizeof stack },
				.user_stack_valid = valid,
				.cgroup = 99 } });
}

/* A line for each record. */
static char *describe(const struct made_up *machine, struct bytes bytes)
{
	GString *text = g_string_new(NULL);
	struct block block = { .bytes = bytes.data, .size = bytes.size };
	struct record_body body;

	for (struct record record = { 0 }; block_next_record(machine->header, &block, &record);) {
		const struct sample *sample = &body.sample;

		assert_true(record_decode(machine->header, &record, &body));
		g_string_append(text, record_type_name(record.type));
		if (record.type == PERF_RECORD_SAMPLE)
			g_string_append_printf(text, " %u at %" PRIu64 ": %" PRIu64 " of %zu%s",
					       sample->origin.attr, sample->origin.time_ns,
					       sample->user_stack_valid, sample->user_stack.size,
					       sample->ip == NO_STACK_ADDRESS ? " " NO_STACK_NAME
					       : sample->ip == NOT_SAMPLED_ADDRESS
						       ? " " NOT_SAMPLED_NAME
						       : "");
		if (record.type == PERF_RECORD_SAMPLE && sample->user_stack_valid) {
			assert_int_equal(sample->user_stack.data[sample->user_stack_valid - 1],
					 (uint8_t)sample->origin.time_ns);
			assert_int_equal(sample->cgroup, 99);
		}
		if (record.type == PERF_RECORD_LOST)
			g_string_append_printf(text, " %" PRIu64, body.lost.count);
		if (record.type == PERF_RECORD_COMM)
			g_string_append_printf(text, " %d %s", (int)body.comm.tid, body.comm.name);
		if (record.type == PERF_RECORD_MMAP2)
			g_string_append_printf(text, " %" PRIx64 "+%" PRIx64 " %s", body.mmap.start,
					       body.mmap.length, body.mmap.path);
		if (record.type == PERF_RECORD_CGROUP)
			g_string_append_printf(text, " %s", body.cgroup.path);
		g_string_append_c(text, '\n');
	}
	return g_string_free(text, false);
}

static void assert_round(struct made_up *machine, const char *expected)
{
	g_autoptr(GBytes) round = collector_end_round(&machine->collector);
	g_autofree char *text = describe(
		machine, (struct bytes){ g_bytes_get_data(round, NULL), g_bytes_get_size(round) });
	g_autofree char *whole = g_strconcat(expected, "FINISHED_ROUND\n", NULL);

	assert_string_equal(text, whole);
}

static void records_come_out_whole_wherever_a_ring_wraps(void **state G_GNUC_UNUSED)
{
	OWNED(made_up) *machine = made_up_new();
	g_autoptr(GRand) random = g_rand_new_with_seed(25);

	for (uint64_t time_ns = 1; time_ns < 2000; time_ns++) {
		size_t ring = g_rand_boolean(random);
		uint32_t attr = (uint32_t)g_rand_boolean(random);
		uint64_t valid = (uint64_t)g_rand_int_range(random, 0, COPY_SIZE + 1);
		g_autofree char *expected = g_strdup_printf(
			"SAMPLE %u at %" PRIu64 ": %" PRIu64 " of %" PRIu64 "\nLOST %" PRIu64 "\n",
			attr, time_ns, valid, MIN(valid / 8 * 8 + 8, COPY_SIZE), time_ns);

		put_sample(machine, ring, attr, time_ns, valid);
		put(machine, ring,
		    (struct record_body){ .type = PERF_RECORD_LOST,
					  .origin = origin_on(ring, attr, time_ns),
					  .lost.count = time_ns });
		collector_drain(&machine->collector);
		assert_round(machine, expected);
	}
	assert_null(collector_end_round(&machine->collector));
}

static void a_round_takes_what_is_older_and_leaves_what_is_newer(void **state G_GNUC_UNUSED)
{
	OWNED(made_up) *machine = made_up_new();

	put_sample(machine, 1, 0, 20, 0);
	collector_drain(&machine->collector);
	put_sample(machine, 0, 0, 19, 0);
	put_sample(machine, 0, 0, 21, 0);
	assert_round(machine, "SAMPLE 0 at 20: 0 of 8\nSAMPLE 0 at 19: 0 of 8\n");

	/* After a size of zero, nothing that is in the ring can be trusted. */
	memset(machine->data[1], 0, RING_SIZE);
	machine->controls[1].data_head += 64;
	collector_drain(&machine->collector);
	assert_round(machine, "SAMPLE 0 at 21: 0 of 8\n");
	assert_int_equal(machine->controls[1].data_tail, machine->controls[1].data_head);
}

static void a_copy_ends_at_the_top_of_its_stack_until_that_proves_wrong(void **state G_GNUC_UNUSED)
{
	OWNED(made_up) *machine = made_up_new();

	stack_tops_learn(&machine->tops, 7, (struct unwind_reach){ .top = STACK + 64 });
	stack_tops_learn(&machine->tops, 7, (struct unwind_reach){ .top = STACK + 8 });
	assert_int_equal(stack_tops_needed(&machine->tops, 7 + STACK_TOP_SLOTS, STACK), UINT64_MAX);
	put_sample(machine, 0, 0, 1, COPY_SIZE);
	collector_drain(&machine->collector);
	stack_tops_learn(&machine->tops, 7,
			 (struct unwind_reach){ .copy_end = STACK + 320, .left_copy = true });
	put_sample(machine, 0, 0, 2, COPY_SIZE);
	collector_drain(&machine->collector);
	assert_round(machine, "SAMPLE 0 at 1: 320 of 328\nSAMPLE 0 at 2: 512 of 512\n");
}

static void what_was_not_sampled_gets_placeholders(void **state G_GNUC_UNUSED)
{
	OWNED(made_up) *machine = made_up_new();
	struct unsampled unsampled = { .attrs = machine->header->attrs, .period_ns = PERIOD };

	machine->collector.adds_switches = true;
	put_sample(machine, 0, 0, 1, 0);
	put_sample(machine, 0, 1, 2, 0);
	for (uint64_t time_ns = 3; time_ns <= 4; time_ns++)
		put(machine, 0,
		    (struct record_body){ .type = PERF_RECORD_SWITCH,
					  .misc = PERF_RECORD_MISC_SWITCH_OUT,
					  .origin = origin_on(0, 0, time_ns) });
	collector_drain(&machine->collector);
	unsampled_catch_up(&unsampled, machine->collector.out, 5UL * PERIOD, PERIOD, 10, 20);
	assert_round(machine, "SAMPLE 0 at 1: 0 of 8\nSAMPLE 1 at 2: 0 of 8\nSWITCH\n"
			      "SAMPLE 1 at 3: 0 of 0 [no stack]\nSWITCH\n");
	unsampled_catch_up(&unsampled, machine->collector.out, 8UL * PERIOD, 3UL * PERIOD, 10, 20);
	assert_int_equal(unsampled.added_ns, 5 * PERIOD);
	g_string_truncate(machine->collector.out, 0);
	unsampled_catch_up(&unsampled, machine->collector.out, 8UL * PERIOD, PERIOD, 20, 30);
	assert_round(machine, "SAMPLE 0 at 20: 0 of 0 [not sampled]\n"
			      "SAMPLE 0 at 25: 0 of 0 [not sampled]\n");
}

static void assert_ids(GArray *ids, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < ids->len; i++)
		g_string_append_printf(text, "%d ", g_array_index(ids, int, i));
	g_array_unref(ids);
	assert_string_equal(text->str, expected);
}

static void add_task(int pid, int tid, int parent, const char *name)
{
	sandbox_run(
		"mkdir -p proc/%d/task/%d; echo '%d (%s) S %d 0 0 0 0 0 0 0 0 0 1 2 0 0 0 0 2 0' "
		">proc/%d/task/%d/stat",
		pid, tid, tid, name, parent, pid, tid);
}

static void a_tree_has_all_descendants_but_ours(void **state G_GNUC_UNUSED)
{
	static const int parents[] = {
		[1] = 0, [2] = 9, [3] = 2, [4] = 9, [5] = 4, [6] = 1, [9] = 1
	};
	g_autoptr(GArray) roots = g_array_append_vals(g_array_new(false, false, sizeof(pid_t)),
						      (pid_t[]){ 9, 2, 9 }, 3);

	for (int pid = 1; pid < (int)G_N_ELEMENTS(parents); pid++)
		add_task(pid, pid, parents[pid], "a) S 6 (");
	sandbox_run("mkdir proc/10 proc/self");
	assert_ids(proc_list_tree(sandbox_path("proc"), roots, 4), "9 2 3 ");
	assert_ids(parse_cpu_list("0-2,5,8-9\n"), "0 1 2 5 8 9 ");
	assert_ids(parse_cpu_list(""), "");
}

static void what_ran_before_is_listed(void **state G_GNUC_UNUSED)
{
	OWNED(made_up) *machine = made_up_new();
	g_autoptr(GString) out = g_string_new(NULL);
	SCOPED(listing) listing;

	add_task(20, 20, 1, "ended");
	add_task(20, 21, 1, "a worker");
	sandbox_write("proc/20/task/20/maps", "");
	sandbox_write("proc/20/task/21/maps",
		      "1000-2000 r--p 00000000 fe:01 5   /bin/a b\n"
		      "2000-4000 r-xp 00001000 fe:01 5   /bin/a b (deleted)\n"
		      "5000-6000 rwxp 00000000 00:00 0 \n"
		      "7000-8000 r-xp 00000000 00:00 0   [anon:jit]\n9000-");
	sandbox_write("proc/kallsyms", "0000000000000000 A percpu\nffff000000100000 T _stext\n");
	sandbox_write("proc/modules", "low 4096 0 - Live 0xffff000000000000\n"
				      "high 8192 1 low, Live 0xffff000000400000 (O)\n");
	sandbox_run("mkdir -p sys/fs/cgroup/pod/one; touch sys/fs/cgroup/cgroup.procs");
	listing_init(&listing, out, machine->header->attrs, sandbox_path("."));
	listing_add_process(&listing, 20);
	listing_add_process(&listing, 30);
	listing_add_kernel(&listing);
	listing_add_cgroups(&listing);
	sandbox_write("proc/kallsyms", "0000000000000000 T _text\n");
	listing_add_kernel(&listing);

	g_autofree char *text = describe(machine, bytes_of_buffer(out));

	assert_string_equal(
		text, "FORK\nCOMM 20 ended\nFORK\nCOMM 21 a worker\n"
		      "MMAP2 2000+2000 /bin/a b (deleted)\nMMAP2 5000+1000 //anon\n"
		      "MMAP2 7000+1000 //anon\n"
		      "MMAP2 ffff000000100000+300000 [kernel.kallsyms]_stext\n"
		      "MMAP2 ffff000000000000+1000 [low]\nMMAP2 ffff000000400000+2000 [high]\n"
		      "CGROUP /\nCGROUP /pod\nCGROUP /pod/one\n");
}

static void a_deleted_file_is_held_until_newer_ones_replace_it(void **state G_GNUC_UNUSED)
{
	OWNED(held_files) *held = held_files_new();
	struct mmap_record map = { .pid = (uint32_t)getpid(), .path = sandbox_path("brief") };

	sandbox_write("brief", "contents");
	held_files_add(held, &map);
	held_files_add(held, &map);
	sandbox_run("mv brief other");

	g_autoptr(GPtrArray) paths = held_files_find(held, map.path);
	g_autofree char *text = read_text("%s", (const char *)paths->pdata[0]);

	assert_int_equal(paths->len, 1);
	assert_string_equal(text, "contents");
	for (uint64_t inode = 0; inode < MOST_HELD_FILES; inode++)
		held_files_add(held, &(struct mmap_record){ .inode = inode,
							    .path = sandbox_path("other") });

	g_autoptr(GPtrArray) none = held_files_find(held, map.path);

	assert_int_equal(none->len, 0);
}

static void rings_are_bounded_and_hold_several_samples(void **state G_GNUC_UNUSED)
{
	for (unsigned cpus = 1; cpus <= 512; cpus++) {
		struct sampling_load load = { .cpus = cpus,
					      .frequency = default_frequency(cpus),
					      .has_bursts = cpus % 2,
					      .copies_stacks = true };

		assert_true(cpus * load.frequency <= 64 * USUAL_FREQUENCY);
		assert_true(cpus * wanted_ring_size(load) <= 256 << 20);
		assert_true(copy_size_for(load, wanted_ring_size(load)) >= USUAL_COPY);
		for (size_t size = wanted_ring_size(load); size >= SMALLEST_RING; size /= 2) {
			assert_in_range(copy_size_for(load, size), 1024, size / 8);
			assert_int_equal(copy_size_for(load, size) % 8, 0);
		}
	}
}

static const char *unknown_of(const char *method, const char *const *flags)
{
	SCOPED(sampling_words) words;
	const char *word = sampling_words_init(
		&words,
		&(struct recorder_options){ .call_graph = method, .perf_flags = (char **)flags });

	return word ? word : "";
}

static void only_what_the_kernel_sampler_cannot_do_goes_to_perf(void **state G_GNUC_UNUSED)
{
	assert_string_equal(unknown_of("dwarf,100", STRINGS("-ecs,faults:u", "--event=sched:*",
							    "-g", "--count", "9")),
			    "");
	for (const char *const *event = STRINGS("cycles", "cycles:ppp", "cpu-clock:ppp", "mem:0x10",
						"cpu-clock/period=9/", "{cs,faults}");
	     *event; event++)
		assert_string_equal(unknown_of("fp", STRINGS("-e", *event)), *event);
	assert_string_equal(unknown_of("lbr", NULL), "lbr");
	assert_string_equal(unknown_of("fp", STRINGS("-e", "cs", "--period")), "--period");
	assert_string_equal(unknown_of("fp", STRINGS("-e")), "-e");
}

static void assert_advice(struct permissions permissions, enum event_target target,
			  bool is_tracepoint, const char *part)
{
	g_autofree char *text = explain_refusal(&permissions, target, is_tracepoint, EACCES);

	assert_text_has(text, part);
}

static void advice_goes_by_what_was_refused(void **state G_GNUC_UNUSED)
{
	assert_advice((struct permissions){ .refusal = EACCES, .paranoid = 3, .has_perfmon = true },
		      TARGET_OWN, false, "paranoid=2 (it is 3) or CAP_SYS_ADMIN");
	assert_advice(
		(struct permissions){ .refusal = EPERM, .paranoid = 3, .has_seccomp_filter = true },
		TARGET_OWN, false, "a seccomp filter");
	assert_advice((struct permissions){ .refusal = ENOSYS }, TARGET_OWN, false,
		      "no perf events");
	assert_advice((struct permissions){ .paranoid = 2 }, TARGET_MACHINE, false,
		      "paranoid=0 (it is 2) or CAP_PERFMON;");
	assert_advice((struct permissions){ .paranoid = 1, .has_sys_admin = true }, TARGET_OWN,
		      true, "paranoid=-1 (it is 1) or CAP_PERFMON outside this container");
	assert_advice((struct permissions){ 0 }, TARGET_PROCESS, false, "another user's");
}

static void a_loss_that_no_record_follows_is_added(void **state G_GNUC_UNUSED)
{
	OWNED(made_up) *machine = made_up_new();
	g_autoptr(GArray) losses = g_array_append_vals(g_array_new(false, false, sizeof(uint64_t)),
						       (uint64_t[]){ 5, 9 }, RINGS);
	uint64_t total = 0, records = 0;

	for (size_t ring = 0; ring < RINGS; ring++)
		put(machine, ring,
		    (struct record_body){ .type = PERF_RECORD_LOST,
					  .origin = origin_on(ring, 0, 10),
					  .lost.count = 5 });
	collector_drain(&machine->collector);
	collector_add_losses(&machine->collector, losses, 20);

	/* As if the rings had had room since. */
	for (size_t ring = 0; ring < RINGS; ring++)
		g_array_index(machine->collector.ring_states, struct ring_state, ring).full_at = 0;
	collector_add_losses(&machine->collector, losses, 30);

	const GString *out = machine->collector.out;
	struct block block = { .bytes = (const uint8_t *)out->str, .size = out->len };
	struct record_body body;

	for (struct record record = { 0 }; block_next_record(machine->header, &block, &record);
	     records++) {
		assert_true(record_decode(machine->header, &record, &body));
		total += body.lost.count;
	}
	assert_int_equal(records, 3);
	assert_int_equal(total, 14);
}

static void an_abandoned_attachment_leaves_no_records(void **state G_GNUC_UNUSED)
{
	OWNED(made_up) *machine = made_up_new();
	struct record_body exec = { .type = PERF_RECORD_COMM,
				    .misc = PERF_RECORD_MISC_COMM_EXEC,
				    .origin = origin_on(0, 0, 10),
				    .comm = { .pid = 7, .tid = 7, .name = "cc1" } };

	put(machine, 0, exec);
	collector_drain(&machine->collector);
	assert_int_not_equal(machine->collector.out->len, 0);
	put(machine, 0, exec);
	collector_discard(&machine->collector);
	collector_drain(&machine->collector);
	assert_null(collector_end_round(&machine->collector));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_come_out_whole_wherever_a_ring_wraps),
		cmocka_unit_test(a_round_takes_what_is_older_and_leaves_what_is_newer),
		cmocka_unit_test(a_copy_ends_at_the_top_of_its_stack_until_that_proves_wrong),
		cmocka_unit_test(what_was_not_sampled_gets_placeholders),
		cmocka_unit_test(a_tree_has_all_descendants_but_ours),
		cmocka_unit_test(what_ran_before_is_listed),
		cmocka_unit_test(a_deleted_file_is_held_until_newer_ones_replace_it),
		cmocka_unit_test(rings_are_bounded_and_hold_several_samples),
		cmocka_unit_test(only_what_the_kernel_sampler_cannot_do_goes_to_perf),
		cmocka_unit_test(advice_goes_by_what_was_refused),
		cmocka_unit_test(a_loss_that_no_record_follows_is_added),
		cmocka_unit_test(an_abandoned_attachment_leaves_no_records),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
