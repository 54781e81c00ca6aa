#include "symbols/kernel/boot.h"

#include "format/simpleperf.h"
#include "symbols/kallsyms_prefetch.h"
#include "symbols/search/host.h"
#include "symbols/search/places.h"

#include <sys/utsname.h>

#define LIVE_KALLSYMS "/proc/kallsyms"
#define LIVE_NOTES "/sys/kernel/notes"

void boot_symbols_free(struct boot_symbols *boot)
{
	kallsyms_free(boot->kallsyms);
	g_clear_pointer(&boot->kcore, elf_file_free);
	g_free(boot);
}

const char *boot_reference_symbol(const struct object *kernel)
{
	const char *bracket = strrchr(kernel->path, ']');

	return bracket && bracket[1] && kernel->pgoff ? bracket + 1 : NULL;
}

/*
 * The kernel takes 45 ms to print its symbols, so skip those that no address can need. Idle stacks
 * begin in the start-up code, and only recordings of whole CPUs have them.
 */
static bool needs_code_only(const struct binary *binary)
{
	const struct recording *recording = binary_recording(binary);

	for (uint32_t i = 0; i < recording->attr_count; i++)
		if (recording->attrs[i].sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU))
			return false;
	return !binary->symbolizer->has_modules;
}

struct text_lines *kallsyms_prefetch_begin(const struct symbol_options *options)
{
	struct text_lines *lines =
		options->kallsyms || options->vmlinux ? NULL : text_lines_open(LIVE_KALLSYMS, NULL);

	if (lines)
		text_lines_read_ahead(lines);
	return lines;
}

void kallsyms_prefetch_finish(struct text_lines *kallsyms, struct symbolizer *symbolizer)
{
	g_autofree char *refusal = symbolizer ? host_refusal(symbolizer->model->recording) : NULL;

	if (symbolizer && symbolizer->kernel != NO_ID && !refusal)
		symbolizer->live_kallsyms = kallsyms;
	else if (kallsyms)
		text_lines_free(kallsyms);
}

static struct text_lines *open_kallsyms(struct binary *binary, const char *path, GError **error)
{
	struct symbolizer *symbolizer = binary->symbolizer;
	bool is_host_kernel =
		binary->object ==
		model_object(symbolizer->model,
			     symbolizer->kernel == NO_ID ? UNKNOWN_OBJECT : symbolizer->kernel);
	struct text_lines *opened =
		is_host_kernel && strcmp(path, LIVE_KALLSYMS) == 0
			? atomic_exchange(&symbolizer->original->live_kallsyms, NULL)
			: NULL;

	return opened ? opened : text_lines_open(path, error);
}

static struct kallsyms *read_kallsyms(struct binary *binary, const char *path, bool code_only)
{
	g_autoptr(GError) error = NULL;
	OWNED(text_lines) *lines = open_kallsyms(binary, path, &error);
	struct kallsyms *kallsyms = lines ? kallsyms_read(lines, code_only, &error) : NULL;

	if (!kallsyms)
		log_failure(binary, path, error);
	return kallsyms;
}

static uint64_t shift_of(const struct object *kernel, const struct kallsyms *kallsyms)
{
	const char *reference = boot_reference_symbol(kernel);
	uint64_t listed = reference ? kallsyms_boundary(kallsyms, reference) : 0;

	return listed ? kernel->pgoff - listed : 0;
}

/* Takes ownership of `kallsyms`. Does nothing if it is NULL. */
static bool use_kallsyms(struct binary *binary, struct kallsyms *kallsyms, const char *path,
			 enum trust trust, const struct build_id *id)
{
	if (!kallsyms)
		return false;
	binary->boot = g_new(struct boot_symbols, 1);
	*binary->boot = (struct boot_symbols){
		.kallsyms = kallsyms,
		.shift = shift_of(binary->object, kallsyms),
		.path = binary_intern(binary, path),
		.trust = trust,
		.live = strcmp(path, LIVE_KALLSYMS) == 0,
	};
	log_used(binary, path, "symbols", trust, id);
	return true;
}

static bool try_file(struct binary *binary, const char *path, enum trust trust,
		     const struct build_id *id)
{
	return use_kallsyms(binary, read_kallsyms(binary, path, false), path, trust, id);
}

static bool try_recorded(struct binary *binary)
{
	const struct recording *recording = binary_recording(binary);

	if (recording->kcore_directory) {
		g_autofree char *path =
			g_build_filename(recording->kcore_directory, "kallsyms", NULL);

		return try_file(binary, path, TRUST_VERIFIED, NULL);
	}

	OWNED(text_lines) *lines = text_lines_new(simpleperf_kallsyms(recording));

	return use_kallsyms(binary, kallsyms_read(lines, false, NULL), "the recording's kallsyms",
			    TRUST_VERIFIED, NULL);
}

static bool try_cached(struct binary *binary)
{
	const struct build_id *id = &binary->object->build_id;
	g_autoptr(GPtrArray) places = places_of_kallsyms(&binary->store->options, id);

	/* A copy may be from any boot of that kernel, so it must be moved to the recorded place. */
	for (size_t i = 0; boot_reference_symbol(binary->object) && i < places->len; i++)
		if (try_file(binary, places->pdata[i], TRUST_VERIFIED, id))
			return true;
	return false;
}

static char *live_refusal(const struct binary *binary, const struct build_id *live)
{
	const struct object *kernel = binary->object;

	if (kernel->build_id.size && live->size && !build_ids_match(&kernel->build_id, live))
		return g_strdup("the running kernel's build ID differs");
	if (!boot_reference_symbol(kernel) && !host_booted_before(binary_recording(binary)))
		return g_strdup("the recording is from an earlier boot, and does not tell where "
				"the kernel was loaded");
	if (build_ids_match(&kernel->build_id, live))
		return NULL;
	if (kernel->guest)
		return g_strdup("no build ID, and it ran in a guest");
	return host_refusal(binary_recording(binary));
}

/* perf ends the kernel's mapping at one of these symbols, which tells builds apart. */
static bool has_recorded_size(const struct object *kernel, const struct kallsyms *kallsyms)
{
	uint64_t end = kernel->start + kernel->length - shift_of(kernel, kallsyms);

	return end && (end == kallsyms_boundary(kallsyms, "_etext") ||
		       end == kallsyms_boundary(kallsyms, "_edata"));
}

static bool try_live(struct binary *binary)
{
	struct build_id live = host_build_id(LIVE_NOTES);
	g_autofree char *refusal = live_refusal(binary, &live);

	if (refusal) {
		log_attempt(binary, LIVE_KALLSYMS, VERDICT_REFUSED, refusal, &live);
		return false;
	}

	bool verified = build_ids_match(&binary->object->build_id, &live);
	bool identified = verified || binary_recording(binary)->os_release;
	OWNED(kallsyms) *kallsyms =
		read_kallsyms(binary, LIVE_KALLSYMS, identified && needs_code_only(binary));

	if (kallsyms && !identified && !has_recorded_size(binary->object, kallsyms)) {
		log_attempt(binary, LIVE_KALLSYMS, VERDICT_REFUSED,
			    "no build ID, and the running kernel has another size", &live);
		return false;
	}
	return use_kallsyms(binary, g_steal_pointer(&kallsyms), LIVE_KALLSYMS,
			    verified ? TRUST_VERIFIED : TRUST_UNVERIFIED, &live);
}

/* Old versions of perf end the kernel's mapping at the first module, or at the end of memory. */
static bool has_reliable_size(const struct binary *binary)
{
	const uint64_t largest_image = 256 << 20;
	const struct object *kernel = binary->object;
	const struct model *model = binary->symbolizer->model;
	uint64_t end = kernel->start + kernel->length;

	for (uint32_t id = 0; id < model->objects->len; id++)
		if (object_in_kernel(model_object(model, id)) &&
		    model_object(model, id)->start - end < PAGE_BYTES)
			return false;
	return kernel->start && kernel->length && kernel->length < largest_image &&
	       !binary_recording(binary)->quirks.kernel_mapped_at_text;
}

/* No boot moves a kernel between the low 4 GiB, the top 2 GiB and the rest of memory. */
static unsigned part_of_memory(uint64_t address)
{
	return (unsigned)(address > UINT32_MAX) + (address >= (uint64_t)INT32_MIN);
}

static const char *contradiction_in(const struct binary *binary, const struct kallsyms *kallsyms)
{
	const struct object *kernel = binary->object;
	const char *reference = boot_reference_symbol(kernel);
	uint64_t listed = reference ? kallsyms_boundary(kallsyms, reference) : 0;

	if (!listed)
		return reference && !symbol_table_find(kallsyms->symbols, kernel->pgoff) &&
				       kallsyms->symbols->bounds[0] - kernel->start >=
					       kernel->length
			       ? "it lists other addresses, and no symbol to align them by"
			       : NULL;
	if (part_of_memory(listed) != part_of_memory(kernel->pgoff))
		return "it is from another architecture";
	if (shift_of(kernel, kallsyms) % PAGE_BYTES ||
	    (kallsyms_boundary(kallsyms, "_etext") && has_reliable_size(binary) &&
	     !has_recorded_size(kernel, kallsyms)))
		return "it is from another kernel: its size differs from the recorded one's";
	return NULL;
}

static const char *contradiction_of_running(const struct binary *binary)
{
	const struct object *kernel = binary->object;
	const char *release = binary_recording(binary)->os_release;
	struct build_id live = host_build_id(LIVE_NOTES);
	struct utsname host;

	if (kernel->build_id.size && live.size)
		return build_ids_match(&kernel->build_id, &live)
			       ? NULL
			       : "the running kernel's build ID differs";
	return release && uname(&host) == 0 && strcmp(release, host.release) != 0
		       ? "the running kernel's release differs"
		       : NULL;
}

/* A file that the user named is accepted unless the recording contradicts it. */
static bool try_given(struct binary *binary, const char *path)
{
	OWNED(kallsyms) *kallsyms = NULL;
	const char *contradiction =
		strcmp(path, LIVE_KALLSYMS) == 0 ? contradiction_of_running(binary) : NULL;

	if (!contradiction && (kallsyms = read_kallsyms(binary, path, false)))
		contradiction = contradiction_in(binary, kallsyms);
	if (!contradiction)
		return use_kallsyms(binary, g_steal_pointer(&kallsyms), path, TRUST_VOUCHED, NULL);
	log_attempt(binary, path, VERDICT_REFUSED, contradiction, NULL);
	return false;
}

struct boot_symbols *boot_symbols_of(struct binary *kernel)
{
	const char *given = kernel->store->options.kallsyms;

	if (!binary_start_stage(kernel, STAGE_KALLSYMS))
		return kernel->boot;
	if (!kernel->object->guest && ((given && try_given(kernel, given)) || try_recorded(kernel)))
		return kernel->boot;
	return try_cached(kernel) || try_live(kernel) ? kernel->boot : NULL;
}
