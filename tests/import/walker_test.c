/*
 * From samples to stacks, through programs/ARCH.s. An address is written as a function or a label
 * of that file, and a stack as the names of its frames, leaf first.
 */
#include "import/import.h"
#include "import/tracer.h"
#include "support/exported.h"
#include "support/subject.h"
#include "support/workshop.h"

#define LIBRARY_SHIFT ((uint64_t)1 << 32)
#define KERNEL_TEXT UINT64_C(0xffffffff81000000)

enum {
	REPEATS = 3, /* so that the caches answer too */
	JIT = 0x10000,
	SP = 0x70000,
};

static char *programs;
static GHashTable *addresses;

static void link_file(const char *arch, const char *name, const char *flags, uint64_t base)
{
	g_auto(GStrv) words = g_strsplit_set(
		sandbox_run("clang -target %s-linux-gnu -I'%s' -Wa,-L %s -c '%s/%s.s' -o code.o\n"
			    "link='ld.lld -shared --build-id --eh-frame-hdr --no-relax code.o'\n"
			    "$link --discard-locals -o %s; $link --discard-none -o labelled\n"
			    "nm --special-syms --defined-only labelled | sed 's/ . \\(.L\\)*/ /'",
			    arch, programs, flags, programs, arch, name),
		" \n", -1);

	for (char **word = words; word[0] && word[1]; word += 2) {
		uint64_t address = base + g_ascii_strtoull(word[0], NULL, 16);

		g_hash_table_insert(addresses, g_strdup(word[1]),
				    g_memdup2(&address, sizeof address));
	}
}

static void build(const char *arch)
{
	require_llvm();
	link_file(arch, "program", "", SUBJECT_BASE);
	if (strcmp(arch, "x86_64") == 0)
		link_file(arch, "library", "-Wa,-defsym,LIBRARY=1", SUBJECT_BASE + LIBRARY_SHIFT);
}

/* A name, or else a number. */
static uint64_t at(const char *name)
{
	const uint64_t *address = g_hash_table_lookup(addresses, name);

	assert_true(address || g_ascii_isdigit(*name));
	return address ? *address : g_ascii_strtoull(name, NULL, 0);
}

static struct subject *start(const char *arch, bool copies_stacks)
{
	struct subject *subject = subject_new();

	if (copies_stacks)
		copy_stacks(subject->builder);
	else
		builder_attr_at(subject->builder, builder_event(subject->builder, "cycles", 0))
			->flags |= 2 << ATTR_PRECISE_IP;
	builder_string_feature(subject->builder, FEATURE_ARCH, arch);
	subject_add_mapping(subject, subject_mapping_of("program"));
	subject_record_build_id(subject, sandbox_path("program"), sandbox_build_id("program"));
	if (strcmp(arch, "x86_64") == 0) {
		struct mmap_record library = subject_mapping_of("library");

		library.start += LIBRARY_SHIFT;
		subject_add_mapping(subject, library);
		subject_record_build_id(subject, library.path, sandbox_build_id("library"));
	}
	return subject;
}

static GArray *parse(const char *text)
{
	GArray *words = g_array_new(false, false, sizeof(uint64_t));
	g_auto(GStrv) names = g_strsplit(text, " ", -1);

	for (char **name = names; *name; name++) {
		uint64_t word = strcmp(*name, "USER") == 0     ? (uint64_t)PERF_CONTEXT_USER
				: strcmp(*name, "KERNEL") == 0 ? (uint64_t)PERF_CONTEXT_KERNEL
							       : at(*name);

		g_array_append_val(words, word);
	}
	return words;
}

static struct words words_in(const GArray *array)
{
	return words_of((const uint64_t *)array->data, array->len);
}

/* Without an ip, it is the chain's first address. */
static void add_chain(struct subject *subject, const char *ip, const char *chain)
{
	g_autoptr(GArray) words = parse(chain);
	struct sample sample = {
		.origin = builder_origin(subject->builder, 9, SUBJECT_PID, SUBJECT_PID),
		.ip = ip ? at(ip) : words_get(words_in(words), 1),
		.period = 1,
		.callchain = words_in(words),
	};

	for (int i = 0; i < REPEATS; i++)
		builder_full_sample(
			subject->builder,
			sample.ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, &sample);
}

static void add_stack(struct subject *subject, const char *pc, const char *stack)
{
	g_autoptr(GArray) words = parse(stack);
	struct words registers = WORDS(0, SP, at(pc));
	struct sample sample =
		stack_copy_sample(subject->builder, SUBJECT_PID, registers, words_in(words));

	builder_full_sample(subject->builder, PERF_RECORD_MISC_USER, &sample);
}

static struct profile *load(struct subject *subject)
{
	struct profile *profile = profile_load(
		builder_open(subject->builder),
		&(struct load_options){ .jobs = 1, .symbols = subject->options }, NULL, NULL);

	assert_non_null(profile);
	return profile;
}

/* Also asserts that a tracer finds the same places. */
static char *describe(const struct profile *profile, uint32_t row)
{
	OWNED(tracer) *tracer = tracer_new(profile);
	struct trace trace = tracer_run(tracer, row);
	GString *text = g_string_new(NULL);

	assert_int_equal(trace.count,
			 sequences_get(profile->stacks, profile->samples.stack[row])->length);
	for (const struct traced_frame *frame = trace.frames; frame < trace.frames + trace.count;
	     frame++) {
		const struct function *function =
			names_function_at(profile->names, frame->location);
		uint64_t offset = profile->locations[frame->location].offset;

		if (frame->mapping && frame->space != KERNEL_SPACE)
			assert_int_equal(
				mapping_offset(frame->mapping, frame->address - !frame->exact),
				offset);
		g_string_append_printf(text, "%s%s", text->len ? " " : "",
				       function->symbol ? function->symbol : "?");
	}
	return g_string_free(text, false);
}

static void assert_last_stack(const struct profile *profile, const char *expected)
{
	g_autofree char *text = describe(profile, profile->samples.count - 1);

	assert_string_equal(text, expected);
}

struct example {
	const char *ip, *chain, *stack;
};

/* All in one recording, where they share the caches. */
static void check(const char *arch, const struct example *examples, size_t count)
{
	OWNED(subject) *subject = start(arch, false);

	for (size_t i = 0; i < count; i++)
		add_chain(subject, examples[i].ip, examples[i].chain);

	OWNED(profile) *profile = load(subject);

	for (uint32_t row = 0; row < count * REPEATS; row++) {
		g_autofree char *text = describe(profile, row);

		assert_string_equal(text, examples[row / REPEATS].stack);
	}
}

static void a_leaf_without_a_frame_gets_its_caller_back(void **state G_GNUC_UNUSED)
{
	static const struct example examples[] = {
		{ NULL, "USER leaf main_caller", "leaf caller main" },
		{ NULL, "USER callee main_caller", "callee caller main" },
		{ NULL, "USER callee_pushed main_caller", "callee caller main" },
		{ NULL, "USER callee_popped main_caller", "callee caller main" },
		{ NULL, "USER handmade_body main_caller", "handmade caller main" },
		{ NULL, "USER leaf main_thunk", "leaf caller main" },
		{ NULL, "USER leaf main_slot", "leaf caller main" },
		{ NULL, "USER library_leaf main_stub", "library_leaf exported main" },
		{ NULL, "USER library_leaf main_import", "library_leaf exported main" },
		{ NULL, "KERNEL 0xffffffff81000000 USER leaf main_caller", "? leaf caller main" },

		{ NULL, "USER leaf main_pointer", "leaf [missing frame] main" },
		{ NULL, "USER leaf main_vague", "leaf [missing frame] main" },
		{ NULL, "USER leaf main_nowhere", "leaf [missing frame] main" },

		{ NULL, "USER callee_body passer_callee", "callee passer" },
		{ NULL, "USER callee_body passer_callee main_caller",
		  "callee passer [missing frame] main" },
		{ NULL, "USER callee_body borrower_callee", "callee borrower [missing frame]" },
		{ NULL, "KERNEL 0xffffffff81000000 USER callee_body passer_callee main_caller",
		  "? callee passer [missing frame] main" },

		{ NULL, "USER callee_body caller_callee main_caller", "callee caller main" },
		{ NULL, "USER callee_body main_pointer", "callee main" },
		{ NULL, "USER odd_body main_pointer", "odd main" },
		{ NULL, "USER leaf main_leaf", "leaf main" },
		{ NULL, "USER leaf main_no_call", "leaf main" },
		{ NULL, "USER leaf 0x1234", "leaf ?" },
		{ NULL, "USER leaf", "leaf" },
	};

	build("x86_64");
	check("x86_64", examples, G_N_ELEMENTS(examples));
}

static void the_same_without_the_link_register_of_aarch64(void **state G_GNUC_UNUSED)
{
	static const struct example examples[] = {
		{ NULL, "USER leaf main_called", "leaf caller main" },
		{ NULL, "USER leaf main_pointer", "leaf [missing frame] main" },
		{ NULL, "USER caller_called main_pointer", "caller main" },
	};

	build("aarch64");
	check("aarch64", examples, G_N_ELEMENTS(examples));
}

static void a_precise_ip_is_older_than_its_chain(void **state G_GNUC_UNUSED)
{
	static const struct example examples[] = {
		{ "caller_body", "USER caller_later main_caller", "caller main" },
		{ "leaf", "USER leaf_end main_caller", "leaf caller main" },
		/* It returned. */
		{ "leaf_end", "USER caller_leaf main_caller", "leaf caller main" },
		{ "leaf_end", "USER caller_later main_caller", "leaf caller main" },
		{ "exported_body", "USER main_no_call", "exported main" },
		/* It called. */
		{ "caller_later", "USER callee_body caller_callee main_caller", "caller main" },
		{ "caller_later", "USER callee main_caller", "caller main" },
		{ "caller_pointer", "USER callee main_pointer", "caller main" },
		{ "main_body", "USER callee_body caller_callee main_caller", "main" },
		/* It went on to a sibling. */
		{ "leaf_end", "USER callee_body caller_callee main_caller", "leaf caller main" },
		{ "leaf_end", "USER callee main_caller", "leaf caller main" },
		/* Only the next sample shows that caller calls odd. */
		{ "odd_body", "USER caller_later main_caller", "odd caller main" },
		{ NULL, "USER odd_body caller_callee main_caller", "odd caller main" },
	};

	build("x86_64");
	check("x86_64", examples, G_N_ELEMENTS(examples));
}

static void generated_code_has_only_its_functions_and_other_samples(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_new();

	builder_attr_at(subject->builder, builder_event(subject->builder, "cycles", 0))->flags |=
		2 << ATTR_PRECISE_IP;
	sandbox_run("printf '10000 100 outer\\n10100 100 loop\\n10200 100 inner\\n' > perf-%u.map",
		    SUBJECT_PID);
	subject_add_debug_dir(subject, ".");
	builder_mmap(subject->builder, 2, SUBJECT_PID, JIT, 0x1000, 0, "//anon");
	add_chain(subject, "0x10110", "USER 0x10210 0x10120 0x10020");
	add_chain(subject, "0x10210", "USER 0x10130 0x10020");

	OWNED(profile) *profile = load(subject);
	g_autofree char *called = describe(profile, 0);

	assert_string_equal(called, "loop outer");
	assert_last_stack(profile, "inner loop outer");
}

static void powerpc_keeps_the_link_register_or_its_slot(void **state G_GNUC_UNUSED)
{
	static const struct example examples[] = {
		{ NULL, "USER leaf caller_called main_called", "leaf caller main" },
		{ NULL, "USER leaf_unsaved caller_called stale_called main_called",
		  "leaf caller main" },
		{ NULL, "USER leaf_body stale_called caller_called main_called",
		  "leaf caller main" },
		{ NULL, "USER leaf_body caller_called caller_called main_called",
		  "leaf caller main" },
		{ NULL, "USER leaf_popped leaf_called main_called", "leaf [missing frame] main" },
		/* A signal starts the chain anew. */
		{ NULL, "USER leaf stale_called USER caller_body caller_called main_called",
		  "leaf stale caller main" },
	};

	build("powerpc64le");
	check("ppc64le", examples, G_N_ELEMENTS(examples));
}

static void check_interrupt(const char *arch, const char *entry, int earlier_system_calls)
{
	OWNED(subject) *subject = subject_new();
	g_autofree char *kallsyms = g_strdup_printf("ffffffff81000000 T _text\n"
						    "ffffffff81010000 T before\n"
						    "ffffffff81010100 T stopped\n"
						    "ffffffff81010200 T handler\n"
						    "ffffffff81200000 T %s\n"
						    "ffffffff81200100 T system_call\n"
						    "ffffffff81400000 T _etext\n",
						    entry);

	sandbox_write("kallsyms", kallsyms);
	subject->options.kallsyms = (char *)sandbox_path("kallsyms");
	builder_string_feature(subject->builder, FEATURE_ARCH, arch);
	builder_mmap(subject->builder, 0, RECORD_UNKNOWN, KERNEL_TEXT, 0x400000, KERNEL_TEXT,
		     "[kernel.kallsyms]_text");
	for (int i = 0; i < earlier_system_calls; i++)
		add_chain(subject, NULL,
			  "KERNEL 0xffffffff81010010 0xffffffff81200110 USER 0x1000");
	add_chain(subject, NULL,
		  "KERNEL 0xffffffff81010210 0xffffffff81200010 0xffffffff81010100 "
		  "0xffffffff81010100");

	OWNED(profile) *profile = load(subject);
	g_autofree char *expected = g_strdup_printf("handler %s stopped before", entry);

	assert_last_stack(profile, expected);
}

static void an_interrupt_can_stop_at_a_first_instruction(void **state G_GNUC_UNUSED)
{
	check_interrupt("aarch64", "el1h_64_irq", 0);
	check_interrupt("x86_64", "asm_sysvec_apic_timer_interrupt", 0);
	check_interrupt("x86_64", "known_by_its_page_alone", 2);
}

static void code_without_rules_is_unwound_by_its_prologue(void **state G_GNUC_UNUSED)
{
	static const struct example examples[] = {
		{ "handmade_body", "main_leaf 0 0 start_called", "handmade start" },
		{ "handmade_end", "start_called", "handmade start" },
		{ "handmade_body", "0 0 0 start_no_call", "handmade" },
		{ "stripped_body", "main_leaf start_called", "? start" },
		/* Python's trampoline, at its call and at its return. */
		{ "leaf", "0x10006 main_leaf start_called", "leaf py::f start" },
		{ "0x1000a", "start_called", "py::f start" },
	};

	build("x86_64");
	sandbox_run("echo '10000 b py::f' > perf-%u.map", SUBJECT_PID);
	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
		OWNED(subject) *subject = start("x86_64", true);

		subject_add_debug_dir(subject, ".");
		builder_mmap(subject->builder, 2, SUBJECT_PID, JIT, 0x1000, 0, "//anon");
		add_stack(subject, examples[i].ip, examples[i].chain);

		OWNED(profile) *profile = load(subject);

		assert_last_stack(profile, examples[i].stack);
	}
}

static void put_jit_record(struct packer packer, uint32_t kind, struct words head,
			   struct bytes rest)
{
	packer_number(packer, kind, 4);
	packer_number(packer, 16 + head.count * 8 + rest.size, 4);
	packer_number(packer, 0, 8);
	packer_words(packer, head);
	packer_bytes(packer, rest);
}

/* Its code is all nops, so only the rules can tell that the return address lies at sp + 24. */
static void write_jitdump(const char *name, bool header_first)
{
	static const char frames[] = "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
				     "\x10\0\0\0\x1c\0\0\0\xd0\xff\xff\xff\x10\0\0\0\0\x0e\x20\0";
	static const uint8_t header[12] = { 1, 0x1b, 3, 0x3b };
	static const char code[] =
		"jitted\0\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90\x90";
	g_autoptr(GString) file = g_string_new(NULL);
	g_autoptr(GString) rules = g_string_new_len(frames, sizeof frames - 1);
	struct packer packer = { file, order_is_big_endian(false) };

	g_string_insert_len(rules, header_first ? 0 : -1, (const char *)header, sizeof header);
	packer_words(packer, WORDS(0x14a695444, UINT64_C(62) << 32 | 40,
				   (uint64_t)SUBJECT_PID << 32, 0, 0));
	put_jit_record(packer, 4, WORDS(rules->len, sizeof header, 0), bytes_of_buffer(rules));
	put_jit_record(packer, 0, WORDS(0, JIT, JIT, 16, 1),
		       (struct bytes){ (const uint8_t *)code, sizeof code - 1 });
	sandbox_write_bytes(name, file->str, file->len);
}

static void a_jitdump_lends_its_rules(void **state G_GNUC_UNUSED)
{
	g_autofree char *name = g_strdup_printf("jit-%u.dump", SUBJECT_PID);

	build("x86_64");
	for (int header_first = 0; header_first < 2; header_first++) {
		OWNED(subject) *subject = start("x86_64", true);

		write_jitdump(name, header_first);
		builder_mmap(subject->builder, 2, SUBJECT_PID, 0x90000, 0x1000, 0,
			     sandbox_path(name));
		add_stack(subject, "0x10008", "0 0 0 start_called");

		OWNED(profile) *profile = load(subject);

		assert_last_stack(profile, "jitted start");
	}
}

/* The word at sp points into code too, and would be the return address of a function of zeros. */
static void code_that_a_jitdump_left_blank_keeps_its_frame_pointer(void **state G_GNUC_UNUSED)
{
	static const char code[7 + 16] = "jitted";
	g_autofree char *name = g_strdup_printf("jit-%u.dump", SUBJECT_PID);
	g_autoptr(GString) file = g_string_new(NULL);
	struct packer packer = { file, order_is_big_endian(false) };

	build("x86_64");
	packer_words(packer, WORDS(0x14a695444, UINT64_C(62) << 32 | 40,
				   (uint64_t)SUBJECT_PID << 32, 0, 0));
	put_jit_record(packer, 0, WORDS(0, JIT, JIT, 16, 1),
		       (struct bytes){ (const uint8_t *)code, sizeof code });
	sandbox_write_bytes(name, file->str, file->len);

	OWNED(subject) *subject = start("x86_64", true);
	struct sample sample =
		stack_copy_sample(subject->builder, SUBJECT_PID, WORDS(SP + 8, SP, JIT + 8),
				  WORDS(at("main_leaf"), SP + 24, JIT + 12, 0, at("start_called")));

	builder_mmap(subject->builder, 2, SUBJECT_PID, 0x90000, 0x1000, 0, sandbox_path(name));
	builder_full_sample(subject->builder, PERF_RECORD_MISC_USER, &sample);

	OWNED(profile) *profile = load(subject);

	assert_last_stack(profile, "jitted jitted start");
}

static void the_table_is_found_through_its_program_header(void **state G_GNUC_UNUSED)
{
	build("x86_64");
	sandbox_run("LC_ALL=C sed -i 's/\\.eh_frame/.anywhere/g' program");

	OWNED(subject) *subject = start("x86_64", true);

	/* Only its rules say that start has no caller. */
	add_stack(subject, "leaf", "start_called main_leaf");

	OWNED(profile) *profile = load(subject);

	assert_last_stack(profile, "leaf start");
}

static void unwound_chains_are_not_corrected_again(void **state G_GNUC_UNUSED)
{
	build("x86_64");

	OWNED(subject) *copied = start("x86_64", true);
	OWNED(subject) *converted = start("x86_64", false);
	struct packer words = builder_feature(converted->builder, FEATURE_COMMAND_LINE);

	add_stack(copied, "leaf", "main_pointer");
	packer_number(words, 3, sizeof(uint32_t));
	feature_put_string(words, "perf");
	feature_put_string(words, "--call-graph");
	feature_put_string(words, "dwarf,4096");
	add_chain(converted, NULL, "USER leaf main_pointer");

	OWNED(profile) *original = load(copied);
	OWNED(profile) *extract =
		extracted(original, "", (struct export_request){ .unwind = true });
	OWNED(profile) *by_another_tool = load(converted);

	assert_last_stack(original, "leaf main");
	assert_last_stack(extract, "leaf main");
	assert_last_stack(by_another_tool, "leaf main");
}

/* The first time that a chain is met, and the last, the caches hold quite different things. */
static void caches_make_no_difference(void **state G_GNUC_UNUSED)
{
	enum {
		CHAINS = 1500
	};

	build("x86_64");

	OWNED(subject) *subject = start("x86_64", false);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int size = (int)(at("start") - at("leaf"));

	for (int i = 0; i < 2 * CHAINS; i++) {
		uint64_t places[4];

		if (i == CHAINS)
			g_rand_set_seed(random, 1);
		for (size_t j = 0; j < G_N_ELEMENTS(places); j++)
			places[j] = at("leaf") + (uint64_t)g_rand_int_range(random, 0, size);
		builder_full_sample(
			subject->builder, PERF_RECORD_MISC_USER,
			&(struct sample){ .origin = builder_origin(subject->builder, 9, SUBJECT_PID,
								   SUBJECT_PID),
					  .ip = places[i % 2],
					  .period = 1,
					  .callchain = WORDS(PERF_CONTEXT_USER, places[1],
							     places[2], places[3]) });
	}

	OWNED(profile) *profile = load(subject);

	for (uint32_t row = 0; row < CHAINS; row++) {
		assert_int_equal(profile->samples.stack[row], profile->samples.stack[row + CHAINS]);
		g_free(describe(profile, row));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_leaf_without_a_frame_gets_its_caller_back),
		cmocka_unit_test(the_same_without_the_link_register_of_aarch64),
		cmocka_unit_test(a_precise_ip_is_older_than_its_chain),
		cmocka_unit_test(generated_code_has_only_its_functions_and_other_samples),
		cmocka_unit_test(powerpc_keeps_the_link_register_or_its_slot),
		cmocka_unit_test(an_interrupt_can_stop_at_a_first_instruction),
		cmocka_unit_test(code_without_rules_is_unwound_by_its_prologue),
		cmocka_unit_test(a_jitdump_lends_its_rules),
		cmocka_unit_test(code_that_a_jitdump_left_blank_keeps_its_frame_pointer),
		cmocka_unit_test(the_table_is_found_through_its_program_header),
		cmocka_unit_test(unwound_chains_are_not_corrected_again),
		cmocka_unit_test(caches_make_no_difference),
	};
	g_autofree char *folder = g_canonicalize_filename("tests/import/programs", NULL);
	g_autoptr(GHashTable) table =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	programs = folder;
	addresses = table;
	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
