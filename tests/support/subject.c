#include "support/subject.h"

#include "symbols/amend.h"
#include "symbols/binary_store.h"

#include <sys/mman.h>

#define PAGE ((uint64_t)4096)

struct subject *subject_new(void)
{
	struct subject *subject = g_new0(struct subject, 1);

	subject->builder = builder_new();
	subject->pid = SUBJECT_PID;
	subject->options.debug_dirs = g_ptr_array_new();
	return subject;
}

void subject_unload(struct subject *subject)
{
	g_clear_pointer(&subject->log, search_log_free);
	g_clear_pointer(&subject->symbolizer, symbolizer_free);
	g_clear_pointer(&subject->model, model_free);
	g_clear_pointer(&subject->recording, recording_free);
}

void subject_free(struct subject *subject)
{
	subject_unload(subject);
	g_ptr_array_unref(subject->options.debug_dirs);
	builder_free(subject->builder);
	g_free(subject);
}

struct mmap_record subject_mapping_of(const char *file)
{
	char *numbers = (char *)sandbox_run(
		"readelf -lW '%s' | awk '/LOAD.* E / { print $2, $3, $6; exit }'", file);
	uint64_t offset = g_ascii_strtoull(numbers, &numbers, 16);
	uint64_t address = g_ascii_strtoull(numbers, &numbers, 16);
	uint64_t size = g_ascii_strtoull(numbers, NULL, 16);

	return (struct mmap_record){
		.start = SUBJECT_BASE + (address & -PAGE),
		.length = (address % PAGE + size + PAGE - 1) & -PAGE,
		.pgoff = offset & -PAGE,
		.path = sandbox_path(file),
	};
}

void subject_add_mapping(struct subject *subject, struct mmap_record mapping)
{
	mapping.pid = mapping.tid = subject->pid;
	mapping.prot = PROT_READ | PROT_EXEC;
	builder_record(
		subject->builder,
		&(struct record_body){
			.type = PERF_RECORD_MMAP2,
			.misc = PERF_RECORD_MISC_USER |
				(mapping.build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0),
			.origin = builder_origin(subject->builder, 1, subject->pid, subject->pid),
			.mmap = mapping,
		});
}

struct build_id subject_build_id(const char *hex)
{
	struct build_id id = { .size = sizeof id.bytes };

	for (size_t i = 0; hex[2 * i]; i++)
		id.bytes[i] = (uint8_t)(g_ascii_xdigit_value(hex[2 * i]) << 4 |
					g_ascii_xdigit_value(hex[2 * i + 1]));
	return id;
}

void subject_record_build_id(struct subject *subject, const char *path, const char *hex)
{
	if (*hex)
		builder_build_id(subject->builder, path, subject_build_id(hex));
}

void subject_record_clock(struct subject *subject, int64_t seconds)
{
	struct packer packer = builder_feature(subject->builder, FEATURE_CLOCK_DATA);

	packer_number(packer, 1, 4); /* version */
	packer_number(packer, 1, 4); /* CLOCK_MONOTONIC */
	packer_number(packer, (uint64_t)(g_get_real_time() + seconds * G_USEC_PER_SEC) * 1000, 8);
	packer_number(packer, 0, 8);
}

struct subject *subject_of(const char *file)
{
	struct subject *subject = subject_new();

	subject_add_mapping(subject, subject_mapping_of(file));
	subject_record_build_id(subject, sandbox_path(file), sandbox_build_id(file));
	return subject;
}

void subject_add_debug_dir(struct subject *subject, const char *name)
{
	subject_unload(subject);
	g_ptr_array_add(subject->options.debug_dirs, (char *)sandbox_path(name));
}

void subject_load(struct subject *subject)
{
	if (subject->symbolizer)
		return;
	if (!subject->recording)
		subject->recording = builder_open(subject->builder);
	subject->model = model_new(subject->recording, true);
	model_read(subject->model, ALL_SETTLED);
	model_amend(subject->model, &subject->options);

	OWNED(binary_store) *store =
		binary_store_new(&subject->options, &subject->progress, BINARIES_APART);

	subject->symbolizer = symbolizer_new(subject->model, store);
}

void subject_next_batch(struct subject *subject)
{
	model_read(subject->model, ALL_SETTLED);
	model_amend(subject->model, &subject->options);
	symbolizer_add_objects(subject->symbolizer);
}

struct place subject_place_at(struct subject *subject, uint64_t address, uint64_t time_ns)
{
	subject_load(subject);

	struct thread thread =
		model_find_thread(subject->model, subject->pid, subject->pid, time_ns, NULL, NULL);
	uint32_t space = address >> 63 ? KERNEL_SPACE : thread.space;
	const struct mapping *mapping =
		model_find_region(subject->model, space, address, time_ns).mapping;

	if (!mapping)
		return (struct place){ UNKNOWN_OBJECT, 0 };
	return (struct place){ mapping->object, mapping_offset(mapping, address) };
}

struct place subject_place(struct subject *subject, uint64_t address)
{
	return subject_place_at(subject, address, UINT32_MAX);
}

struct symbol subject_symbol(struct subject *subject, uint64_t address)
{
	struct place place = subject_place(subject, address);
	struct symbol symbol;

	symbolizer_find_functions(subject->symbolizer, place.object, &place.offset, 1, &symbol);
	return symbol;
}

const char *subject_name(struct subject *subject, uint64_t address)
{
	const char *name = subject_symbol(subject, address).name;

	return name ? name : "?";
}

const struct search_log *subject_log(struct subject *subject, uint64_t address)
{
	uint32_t object = subject_place(subject, address).object;

	g_clear_pointer(&subject->log, search_log_free);
	return subject->log = symbolizer_explain(subject->symbolizer, object);
}

void assert_refused(const struct search_log *log, const char *path_end, const char *words)
{
	for (size_t i = 0; i < log->attempts->len; i++) {
		const struct attempt *attempt = &g_array_index(log->attempts, struct attempt, i);

		if (attempt->verdict == VERDICT_REFUSED && strstr(attempt->reason, words) &&
		    g_str_has_suffix(attempt->path, path_end))
			return;
	}
	fail_msg("%s was not refused with \"%s\"", path_end, words);
}

void assert_noted(const struct search_log *log, const char *words)
{
	for (size_t i = 0; i < log->notes->len; i++)
		if (strstr(log->notes->pdata[i], words))
			return;
	fail_msg("no note has \"%s\"", words);
}
