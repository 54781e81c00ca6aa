#include "support/fuzz_targets.h"

#include "base/index.h"
#include "export/formats.h"
#include "export/pprof.h"
#include "format/gzip.h"
#include "import/import.h"
#include "support/fake_python.h"
#include "support/fuzz_code.h"
#include "support/fuzz_go.h"
#include "support/fuzz_live.h"
#include "support/fuzz_tracepoint.h"
#include "support/fuzz_usage.h"
#include "support/letters.h"
#include "support/sleeping.h"
#include "support/workshop.h"

#include <elf.h>
#include <glib/gstdio.h>

/* Above every real pid, so that no process's perf map is met. */
enum {
	PID = 5000001,
	CODE = 0x10000,
	CODE_SIZE = 0x4000,
	STACK = 0x7000000,
	STACK_SIZE = 256
};

/* In a recording target's input, this parts the files of a --threads directory. */
static const char file_separator[] = "\n=NEXT=\n";

static size_t choice_of(struct bytes input)
{
	return (size_t)XXH3_64bits(input.data, input.size);
}

static char *write_file(const char *directory, const char *name, struct bytes contents)
{
	char *path = g_build_filename(directory, name, NULL);

	g_unlink(path); /* without flags, some versions of GLib do not truncate */
	if (!g_file_set_contents_full(path, (const char *)contents.data, (gssize)contents.size,
				      G_FILE_SET_CONTENTS_NONE, 0600, NULL))
		abort();
	return path;
}

static size_t use(struct recording *recording, const char *directory, struct bytes input)
{
	static const char *const filters[] = { "", "", "time 20%,70%", "tid 0-9 fold-recursion" };
	size_t choice = choice_of(input);

	return fuzz_use_recording(recording, &(struct symbol_options){ .symfs = (char *)directory },
				  filters[choice % 4], choice / 4);
}

static size_t run_recording(const char *directory, struct bytes input)
{
	const uint8_t *separator =
		memmem(input.data, input.size, file_separator, strlen(file_separator));

	if (!separator)
		return use(recording_open_bytes("input", input.data, input.size, NULL), directory,
			   input);

	size_t first_size = (size_t)(separator - input.data),
	       skipped = first_size + strlen(file_separator);

	g_free(write_file(directory, "data", (struct bytes){ input.data, first_size }));
	g_free(write_file(directory, "data.0",
			  (struct bytes){ input.data + skipped, input.size - skipped }));
	return use(recording_open(directory, 1, NULL, NULL), directory, input);
}

/* Samples all over one mapping of `path`, each with a caller. */
static struct builder *samples_in(const char *path, uint32_t map_pid, uint64_t start)
{
	struct builder *builder = builder_new();
	uint64_t context = map_pid == PID ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;

	builder_exec(builder, 1, PID, "p");
	builder_mmap(builder, 2, map_pid, start, CODE_SIZE, map_pid == PID ? 0 : start, path);
	for (uint64_t i = 0; i < 12; i++)
		builder_sample(builder, 100 + 100 * i, PID, i % 2 ? PID : 1, 1,
			       WORDS(context, start + i * i * 100, start + 0x11));
	return builder;
}

/* A ksymbol has its name in the recording itself. */
static struct builder *named_samples(void)
{
	struct builder *builder =
		samples_in("[kernel.kallsyms]_text", RECORD_UNKNOWN, LETTER_KERNEL);

	builder_record(builder, &(struct record_body){
					.type = PERF_RECORD_KSYMBOL,
					.origin = builder_origin(builder, 3, PID, PID),
					.ksymbol = { LETTER_KERNEL, 0x100, 1, 0, "bpf_prog_1" },
				});
	return builder;
}

/* With one of each of our own records. */
static struct builder *observed_samples(void)
{
	struct builder *builder = named_samples();

	sleeping_add_event(builder);
	sleeping_exec(builder, 0, PID + 1, "sh a");
	sleeping_look(builder, PID + 1, PID + 1, 'a', 1, 2,
		      (struct sleep){ .state = THREAD_SLEEPING,
				      .waits_for = PID + 1,
				      .flags = SLEEP_FOR_LOCK | SLEEP_IN_DEADLOCK });
	sleeping_look(builder, PID + 1, PID + 1, 'b', 2, 3,
		      (struct sleep){ .state = THREAD_RUNNABLE });
	sleeping_throttle(builder, "/pod", 2, 3, WORDS(PID + 1));
	return builder;
}

static void seed_as(const char *format, struct builder *built, GString *out)
{
	OWNED(builder) *builder = built;
	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(view) *view = letters_view(profile, "");
	OWNED(output) *output = output_new_memory();
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);

	assert_true(export_format_find(format)->write(
		&(struct export_request){ view, .notices = notices }, output, NULL));
	g_string_append_len(out, output->buffer->str, (gssize)output->buffer->len);
}

static void seed_recording(GString *out)
{
	seed_as("perf", observed_samples(), out);
}

static void seed_pipe(GString *out)
{
	OWNED(builder) *builder = named_samples();

	builder->pipe = true;

	g_autoptr(GBytes) stream = builder_bytes(builder);

	g_string_append_len(out, g_bytes_get_data(stream, NULL), (gssize)g_bytes_get_size(stream));
}

static void seed_quipper(GString *out)
{
	seed_as("quipper", named_samples(), out);
}

/* The first byte says which of simpleperf's features the rest is. */
static size_t run_simpleperf(const char *directory, struct bytes input)
{
	OWNED(builder) *builder = samples_in("/lib.so", PID, CODE);

	if (input.size == 0)
		return 0;
	g_string_append_len(builder_feature(builder, FEATURE_FILE + input.data[0] % 7).out,
			    (const char *)input.data + 1, (gssize)input.size - 1);

	/* One of the features holds records, for which the file may be refused. */
	g_autoptr(GBytes) file = builder_bytes(builder);

	return use(recording_open_shared("input", file, NULL), directory, input);
}

static void append_words(GString *out, struct words words, size_t width)
{
	for (size_t i = 0; i < words.count; i++)
		for (size_t byte = 0; byte < width; byte++)
			g_string_append_c(out, (char)(words_get(words, i) >> 8 * byte));
}

static void seed_simpleperf(GString *out)
{
	g_string_append_c(out, 0);
	append_words(out, WORDS(46), 4);
	g_string_append_len(out, "/lib.so", sizeof "/lib.so");
	append_words(out, WORDS(2, 0, 0, 1, 0, 0, 0x100), 4);
	g_string_append_len(out, "f", sizeof "f");
	append_words(out, WORDS(0), 8);
}

static size_t run_jitdump(const char *directory, struct bytes input)
{
	OWNED(builder) *builder = samples_in("//anon", PID, CODE);

	builder_mmap(builder, 2, PID, STACK, 0x1000, 0, "/jit-5000001.dump");
	g_free(write_file(directory, "jit-5000001.dump", input));
	return use(builder_open(builder), directory, input);
}

/* A header, then lines, code and a move of that code. */
static void seed_jitdump(GString *out)
{
	append_words(out, WORDS(0x4A695444, 1, 40, EM_X86_64, 0, PID, 5, 0, 0, 0), 4);
	append_words(out, WORDS(2 | 52ULL << 32, 5, CODE, 1, CODE, 7), 8);
	g_string_append_len(out, "a.j", sizeof "a.j");
	append_words(out, WORDS(0 | 90ULL << 32, 5, PID | (uint64_t)PID << 32, CODE, CODE, 32, 1),
		     8);
	g_string_append_len(out, "f", sizeof "f");
	append_words(out, WORDS(0xfceb90, 0xe8, 0xc3, 0), 8);
	append_words(out,
		     WORDS(1 | 64ULL << 32, 650, PID | (uint64_t)PID << 32, CODE, CODE, CODE + 3600,
			   32, 1),
		     8);
}

static size_t run_perf_map(const char *directory, struct bytes input)
{
	OWNED(builder) *builder = samples_in("//anon", PID, CODE);
	g_autofree char *tmp = g_build_filename(directory, "tmp", NULL);

	g_mkdir(tmp, 0700);
	g_free(write_file(tmp, "perf-5000001.map", input));
	return use(builder_open(builder), directory, input);
}

static void seed_perf_map(GString *out)
{
	g_string_append(out,
			"10000 200 LazyCompile:*f a.js:1\r\n0x10100 0x40 _ZN1a1bEv\n10020 0 g");
}

static size_t run_kallsyms(const char *directory, struct bytes input)
{
	OWNED(builder) *builder =
		samples_in("[kernel.kallsyms]_text", RECORD_UNKNOWN, LETTER_KERNEL);
	g_autofree char *path = write_file(directory, "kallsyms", input);

	builder_mmap(builder, 2, RECORD_UNKNOWN, LETTER_KERNEL + 0x2000, 0x1000, 0,
		     "/lib/modules/m.ko");
	return fuzz_use_recording(
		builder_open(builder),
		&(struct symbol_options){ .symfs = (char *)directory, .kallsyms = path }, "",
		choice_of(input));
}

static void seed_kallsyms(GString *out)
{
	g_string_append(out,
			"ffffffff82000000 T _text\nffffffff82000010 t f\nffffffff82000400 D d\n"
			"ffffffff82004000 T _etext\nffffffffc0000000 t g\t[m]\n");
}

static const char *arch_of(const Elf32_Ehdr *header)
{
	return header->e_machine == EM_AARCH64 ? "aarch64"
	       : header->e_machine == EM_RISCV ? "riscv64"
					       : "x86_64";
}

/* The input is an ELF file. Its last bytes are also the stack, and say where the registers point.
 */
static size_t run_unwinder(const char *directory, struct bytes input)
{
	enum {
		REGISTER_COUNT = 33,
		PC_COUNT = 16
	};
	OWNED(builder) *builder = builder_new();
	struct attr *attr = builder_attr_at(
		builder,
		builder_event(builder, "cycles", PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER));
	Elf32_Ehdr header;

	if (input.size < STACK_SIZE + PC_COUNT + REGISTER_COUNT)
		return 0;
	memcpy(&header, input.data, sizeof header);

	const uint8_t *stack = input.data + input.size - STACK_SIZE, *pcs = stack - PC_COUNT,
		      *others = pcs - REGISTER_COUNT;
	size_t pc_register = header.e_machine == EM_AARCH64 ? 32
			     : header.e_machine == EM_RISCV ? 0
							    : 8;
	uint64_t values[REGISTER_COUNT];

	attr->sample_regs_user = ((uint64_t)1 << REGISTER_COUNT) - 1;
	attr->sample_stack_user = STACK_SIZE;
	builder_string_feature(builder, FEATURE_ARCH, arch_of(&header));
	builder_exec(builder, 1, PID, "p");
	builder_mmap(builder, 2, PID, CODE, CODE_SIZE, 0, "/elf");
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		values[i] = (others[i] & 1 ? CODE : STACK) + 4 * (others[i] & ~1U);
	for (size_t i = 0; i < PC_COUNT; i++) {
		values[pc_register] = CODE + i * 256 + pcs[i];
		builder_full_sample(
			builder, PERF_RECORD_MISC_USER,
			&(struct sample){
				.origin = builder_origin(builder, 10 + i, PID, 1),
				.ip = values[pc_register],
				.period = 1,
				.user_registers = { header.e_ident[EI_CLASS] == ELFCLASS32 ? 1 : 2,
						    attr->sample_regs_user,
						    words_of(values, REGISTER_COUNT) },
				.user_stack = { stack, STACK_SIZE },
				.user_stack_valid = STACK_SIZE,
			});
	}
	g_free(write_file(directory, "elf", input));
	return use(builder_open(builder), directory, input);
}

static void seed_unwinder(GString *out)
{
	OWNED(workshop) *workshop = workshop_new();
	g_autofree char *path = g_build_filename(workshop->path, "elf", NULL), *elf = NULL;
	const char *compiler = g_getenv("FUZZ_SEED_CC");
	gsize size;

	g_free(workshop_run(
		workshop,
		"%s -O1 -g -fPIC -shared -nostdlib -fasynchronous-unwind-tables "
		"-Wl,-z,noseparate-code,-z,norelro tests/fuzz/programs/small.c -o \"$OUT/elf\"",
		compiler ? compiler : "cc"));
	assert_true(g_file_get_contents(path, &elf, &size, NULL));
	g_string_append_len(out, elf, (gssize)size);
	for (int i = 0; i < 8; i++)
		append_words(out, WORDS(0), 8);
	for (uint64_t i = 0; i < STACK_SIZE / 16; i++)
		append_words(out, WORDS(STACK + 16 * i + 32, CODE + 0x300 + 40 * i), 8);
}

static size_t run_filter(const char *directory, struct bytes input)
{
	OWNED(builder) *builder = named_samples();
	g_autofree char *words = g_strndup((const char *)input.data, input.size);

	return fuzz_use_recording(builder_open(builder),
				  &(struct symbol_options){ .symfs = (char *)directory },
				  words ? words : "", choice_of(input));
}

static void seed_filter(GString *out)
{
	g_string_append(out, "--event=cycles pid '5000001#1' tid 1,5-9000000 comm p,:1 cpu 0 "
			     "kernel dso bpf_prog_1 time 0us,99% "
			     "focus 'b.*\\(|.' ignore \"x+\" hide ^\\\\[ where sym=bpf_prog_1 "
			     "fold-recursion no-inline outside 0%,1% own-code hide-idle");
}

static size_t run_summary(const char *directory G_GNUC_UNUSED, struct bytes input)
{
	g_autoptr(GBytes) contents = g_bytes_new_static(input.data, input.size);

	/* Another target has those, and keeps them from this machine's files. */
	if (recording_recognise(input) || gzip_recognise(input))
		return 0;
	return fuzz_use_profile(profile_load_bytes("input", contents,
						   &(struct load_options){ .inlines = true }, NULL),
				"", choice_of(input));
}

static void seed_folded(GString *out)
{
	g_string_append(out,
			"# made by hand\nmain;work;read_[k] 30\r\nmain;[unknown] 10\n\nmain 5");
}

static void seed_script(GString *out)
{
	g_string_append(
		out,
		"# ========\n# captured on : now\n# hostname : a\n"
		"web 1 7/8 [001] U 12.500000:       1000 cpu-clock: \n"
		"\tffffffff81000010 read+0x10 ([xfs])\n\t  11cc spin+0x5 (inlined)\n"
		"\t  11cc f(int) (/bin/a (deleted))\n  a.c:7\n\t  7f10 js (/tmp/perf-7.map)\n\n"
		"  dd 9 [000] 13.000001: sched:sched_switch: prev_pid=9\n"
		"  dd 9 13.1: PERF_RECORD_LOST lost 3\n"
		"  dd 9          5 cycles:      5574ec64821c main+0x32 (/bin/dd)\n");
}

static void seed_pprof(GString *out)
{
	g_autoptr(GString) text = g_string_new(NULL);
	OWNED(output) *output = output_new_memory();

	seed_folded(text);

	g_autoptr(GBytes) contents = g_bytes_new(text->str, text->len);
	OWNED(profile) *profile =
		profile_load_bytes("seed", contents, &(struct load_options){ 0 }, NULL);
	OWNED(selection) *selection = selection_new();
	OWNED(view) *view = view_new(profile, selection, NULL);

	if (!pprof_write(&(struct export_request){ .view = view }, output, NULL))
		abort();

	g_autoptr(GBytes) plain =
		gzip_inflate(bytes_of_buffer(output->buffer), &(bool){ false }, NULL, NULL);

	g_string_append_len(out, g_bytes_get_data(plain, NULL), (gssize)g_bytes_get_size(plain));
}

static const struct fuzz_target targets[] = {
	{ "recording", run_recording, seed_recording },
	{ "pipe", run_recording, seed_pipe },
	{ "quipper", run_recording, seed_quipper },
	{ "simpleperf", run_simpleperf, seed_simpleperf },
	{ "jitdump", run_jitdump, seed_jitdump },
	{ "perf-map", run_perf_map, seed_perf_map },
	{ "kallsyms", run_kallsyms, seed_kallsyms },
	{ "unwinder", run_unwinder, seed_unwinder },
	{ "filter", run_filter, seed_filter },
	{ "go", fuzz_go_run, fuzz_go_seed },
	{ "folded", run_summary, seed_folded },
	{ "script", run_summary, seed_script },
	{ "pprof", run_summary, seed_pprof },
	{ "tracepoint", fuzz_tracepoint_run, fuzz_tracepoint_seed },
	{ "symbol", fuzz_symbol_run, fuzz_symbol_seed },
	{ "instructions", fuzz_instructions_run, fuzz_instructions_seed },
	{ "python", fake_python_run, fake_python_seed },
	{ "live", fuzz_live_run, fuzz_live_seed },
};

const struct fuzz_target *fuzz_target_at(size_t index)
{
	return index < G_N_ELEMENTS(targets) ? &targets[index] : NULL;
}

const struct fuzz_target *fuzz_target_find(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
		if (strcmp(targets[i].name, name) == 0)
			return &targets[i];
	return NULL;
}
