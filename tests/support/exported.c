#include "support/exported.h"

#include "analysis/needed_events.h"
#include "import/import.h"
#include "support/subject.h"

enum {
	X86_BP_SP_IP = 0x1c0
};

GString *exported(const char *format_name, struct profile *profile, const char *words,
		  struct export_request request)
{
	const struct export_format *format = export_format_find(format_name);
	g_autoptr(GPtrArray) unexpected = g_ptr_array_new_with_free_func(g_free);
	OWNED(selection) *selection = selection_new();
	OWNED(output) *output = output_new_memory();

	export_format_choose_events(format, selection);
	assert_true(selection_add_words(selection, words, NULL));
	assert_true(profile_add_needed_events(profile, selection, NULL));

	OWNED(view) *view = request.view = view_new(profile, selection, NULL);

	assert_non_null(view);

	OWNED(comparison) *comparison =
		request.base
			? comparison_new(view, request.base, (struct measure_choice){ 0 }, NULL)
			: NULL;

	request.comparison = comparison;
	request.notices = request.notices ? request.notices : unexpected;
	assert_true(format->write(&request, output, NULL));
	assert_string_equal(unexpected->len ? unexpected->pdata[0] : "", "");
	return g_string_new_len(output->buffer->str, (gssize)output->buffer->len);
}

struct profile *load_exported(const GString *file)
{
	g_autoptr(GBytes) bytes = g_bytes_new(file->str, file->len);
	struct recording *recording = recording_open_shared("extract", bytes, NULL);

	assert_non_null(recording);
	assert_int_equal(recording->damage->len, 0);
	return profile_load(recording, &(struct load_options){ .jobs = 1 }, NULL, NULL);
}

struct profile *extracted(struct profile *profile, const char *words, struct export_request request)
{
	g_autoptr(GString) file = exported("perf", profile, words, request);

	return load_exported(file);
}

void copy_stacks(struct builder *builder)
{
	struct attr *attr = builder_attr_at(
		builder,
		builder_event(builder, "cycles", PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER));

	attr->flags |= 1 << ATTR_EXCLUDE_CALLCHAIN_USER;
	attr->sample_regs_user = X86_BP_SP_IP;
	attr->sample_stack_user = 4096;
	builder_string_feature(builder, FEATURE_ARCH, "x86_64");
}

struct sample stack_copy_sample(const struct builder *builder, uint32_t pid, struct words registers,
				struct words stack)
{
	return (struct sample){
		.origin = builder_origin(builder, 1000, pid, pid),
		.ip = words_get(registers, 2),
		.period = 9,
		.user_registers = { PERF_SAMPLE_REGS_ABI_64, X86_BP_SP_IP, registers },
		.user_stack = { stack.bytes, stack.count * sizeof(uint64_t) },
		.user_stack_valid = stack.count * sizeof(uint64_t),
	};
}

struct profile *inlining_profile(void)
{
	OWNED(builder) *builder = builder_new();

	sandbox_write("program.c", "#define INLINE static inline __attribute__((always_inline))\n"
				   "INLINE void inner(void) { __asm__ volatile(\"nop; nop; nop; "
				   "nop; nop; nop; nop; nop\"); }\n"
				   "void outer(void) { inner(); }\n");
	sandbox_run("cc -O1 -g -shared -nostdlib -Wl,--build-id program.c -o program");

	struct record_body mapping = { .type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_USER };
	uint64_t spot = SUBJECT_BASE + sandbox_symbol("program", "outer") + 4;

	copy_stacks(builder);
	builder_exec(builder, 1, SUBJECT_PID, "program");
	mapping.origin = builder_origin(builder, 2, SUBJECT_PID, SUBJECT_PID);
	mapping.mmap = subject_mapping_of("program");
	mapping.mmap.pid = mapping.mmap.tid = SUBJECT_PID;
	builder_record(builder, &mapping);

	struct sample sample =
		stack_copy_sample(builder, SUBJECT_PID, WORDS(0, 0x7000, spot), WORDS(0, 0));

	builder_full_sample(builder, PERF_RECORD_MISC_USER, &sample);
	return profile_load(builder_open(builder),
			    &(struct load_options){ .jobs = 1, .inlines = true }, NULL, NULL);
}

struct profile *try_load_bytes(const char *bytes, size_t size, GError **error)
{
	g_autoptr(GBytes) contents = g_bytes_new(bytes, size);

	return profile_load_bytes("in", contents,
				  &(struct load_options){ .jobs = 1, .inlines = true }, error);
}

void assert_load_refused(const char *bytes, size_t size, const char *cause)
{
	g_autoptr(GError) error = NULL;

	assert_null(try_load_bytes(bytes, size, &error));
	if (!strstr(error->message, cause))
		assert_string_equal(error->message, cause);
}
