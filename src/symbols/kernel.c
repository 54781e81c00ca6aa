#include "symbols/kernel.h"

#include "format/simpleperf.h"
#include "symbols/candidate.h"
#include "symbols/elf_symbols.h"
#include "symbols/head_start.h"
#include "symbols/host.h"
#include "symbols/kallsyms.h"
#include "symbols/places.h"

#define LIVE_KALLSYMS "/proc/kallsyms"
#define LIVE_NOTES "/sys/kernel/notes"

struct boot_symbols {
	struct kallsyms *kallsyms;
	uint64_t shift; /* how far above the listed addresses the recorded kernel ran */
	const char *path;
	enum trust trust;
};

void boot_symbols_free(struct boot_symbols *boot)
{
	kallsyms_free(boot->kallsyms);
	g_free(boot);
}

/* The symbol that lay at the object's pgoff; NULL where the recording does not tell. */
static const char *reference_symbol(const struct object *kernel)
{
	const char *bracket = strrchr(kernel->path, ']');

	return bracket && bracket[1] && kernel->pgoff ? bracket + 1 : NULL;
}

bool kernel_lay_out(struct binary *binary, const struct elf_file *vmlinux)
{
	const struct object *kernel = binary->object;
	const char *reference = reference_symbol(kernel);
	const struct section *text = elf_file_section(vmlinux, ".text");
	uint64_t linked, shift = 0;

	if (reference && !elf_symbols_value_of(vmlinux, reference, &linked))
		return candidate_refuse(
			binary, vmlinux,
			"it lacks the symbol that tells where the kernel was loaded");
	if (reference)
		shift = kernel->pgoff - linked;
	else if (binary_recording(binary)->simpleperf && kernel->start && text)
		shift = kernel->start - text->header.sh_addr;
	else
		log_note(binary, "the recording does not tell where the kernel was loaded; "
				 "these names are right only if it ran without KASLR");
	layout_add_kernel(binary->layout, vmlinux, shift);
	return true;
}

void kernel_use_kcore(struct binary *binary)
{
	const char *directory = binary_recording(binary)->kcore_directory;

	if (!directory || binary->object->guest)
		return;

	g_autofree char *path = g_build_filename(directory, "kcore", NULL);

	binary->image = candidate_open(binary, path);
	if (binary->image) {
		layout_add_kernel(binary->layout, binary->image, 0);
		log_attempt(binary, path, VERDICT_USED, "code", NULL);
	}
}

/* The kernel takes 45 ms to print its symbols, so spare it those that no address can need. */
static bool needs_code_only(const struct binary *binary)
{
	const struct recording *recording = binary_recording(binary);

	for (uint32_t i = 0; i < recording->attr_count; i++)
		if (recording->attrs[i].sample_type & PERF_SAMPLE_ADDR)
			return false;
	return !binary->symbolizer->has_modules;
}

struct text_lines *head_start_begin(const struct symbol_options *options)
{
	struct text_lines *lines =
		options->kallsyms || options->vmlinux ? NULL : text_lines_open(LIVE_KALLSYMS, NULL);

	if (lines)
		text_lines_read_ahead(lines);
	return lines;
}

void head_start_hand_over(struct text_lines *kallsyms, struct symbolizer *symbolizer)
{
	g_autofree char *objection =
		symbolizer ? host_objection(symbolizer->model->recording) : NULL;

	if (symbolizer && symbolizer->kernel != NO_ID && !objection)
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

	if (is_host_kernel && symbolizer->live_kallsyms && strcmp(path, LIVE_KALLSYMS) == 0)
		return g_steal_pointer(&symbolizer->live_kallsyms);
	return text_lines_open(path, error);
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
	const char *reference = reference_symbol(kernel);
	uint64_t listed = reference ? kallsyms_landmark(kallsyms, reference) : 0;

	return listed ? kernel->pgoff - listed : 0;
}

/* Takes `kallsyms` over, and does nothing if it is NULL. */
static bool adopt(struct binary *binary, struct kallsyms *kallsyms, const char *path,
		  enum trust trust, const struct build_id *id)
{
	if (!kallsyms)
		return false;
	binary->boot = g_new(struct boot_symbols, 1);
	*binary->boot = (struct boot_symbols){ kallsyms, shift_of(binary->object, kallsyms),
					       symbolizer_intern(binary->symbolizer, path), trust };
	log_used(binary, path, "symbols", trust, id);
	return true;
}

static bool try_file(struct binary *binary, const char *path, enum trust trust,
		     const struct build_id *id)
{
	return adopt(binary, read_kallsyms(binary, path, false), path, trust, id);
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

	return adopt(binary, kallsyms_read(lines, false, NULL), "the recording's kallsyms",
		     TRUST_VERIFIED, NULL);
}

static bool try_cached(struct binary *binary)
{
	const struct build_id *id = &binary->object->build_id;
	g_autoptr(GPtrArray) places = places_of_kallsyms(&binary->symbolizer->options, id);

	for (size_t i = 0; i < places->len; i++)
		if (try_file(binary, places->pdata[i], TRUST_VERIFIED, id))
			return true;
	return false;
}

static char *live_objection(const struct binary *binary, const struct build_id *live)
{
	const struct object *kernel = binary->object;

	if (kernel->build_id.size && live->size && !build_ids_match(&kernel->build_id, live))
		return g_strdup("the running kernel's build ID differs");
	if (!reference_symbol(kernel) && !host_booted_before(binary_recording(binary)))
		return g_strdup("the recording is from an earlier boot, and does not tell where "
				"the kernel was loaded");
	if (build_ids_match(&kernel->build_id, live))
		return NULL;
	if (kernel->guest)
		return g_strdup("no build ID, and it ran in a guest");
	return host_objection(binary_recording(binary));
}

/* perf ends the kernel's mapping at one of these symbols, which tells builds apart. */
static bool has_recorded_size(const struct object *kernel, const struct kallsyms *kallsyms)
{
	uint64_t end = kernel->start + kernel->length - shift_of(kernel, kallsyms);

	return end && (end == kallsyms_landmark(kallsyms, "_etext") ||
		       end == kallsyms_landmark(kallsyms, "_edata"));
}

static bool try_live(struct binary *binary)
{
	struct build_id live = host_build_id(LIVE_NOTES);
	g_autofree char *objection = live_objection(binary, &live);

	if (objection) {
		log_attempt(binary, LIVE_KALLSYMS, VERDICT_REFUSED, objection, &live);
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
	return adopt(binary, g_steal_pointer(&kallsyms), LIVE_KALLSYMS,
		     verified ? TRUST_VERIFIED : TRUST_UNVERIFIED, &live);
}

static const struct boot_symbols *boot_symbols_of(struct binary *kernel)
{
	const char *given = kernel->symbolizer->options.kallsyms;

	if (!binary_take_step(kernel, STEP_KALLSYMS))
		return kernel->boot;
	if (!kernel->object->guest &&
	    ((given && try_file(kernel, given, TRUST_VOUCHED, NULL)) || try_recorded(kernel)))
		return kernel->boot;
	return try_cached(kernel) || try_live(kernel) ? kernel->boot : NULL;
}

bool kernel_use_kallsyms(struct binary *binary)
{
	const struct boot_symbols *boot = boot_symbols_of(binary);

	if (boot)
		binary->listed = (struct name_list){ boot->kallsyms->symbols, -boot->shift };
	return boot;
}

static bool loaded_module_matches(struct binary *binary, struct build_id *loaded)
{
	const struct object *module = binary->object;
	g_autofree char *name = g_strndup(module->name + 1, strcspn(module->name + 1, "]/"));
	g_autofree char *notes =
		g_strconcat("/sys/module/", name, "/notes/.note.gnu.build-id", NULL);

	*loaded = host_build_id(notes);
	return !loaded->size || !module->build_id.size ||
	       build_ids_match(loaded, &module->build_id);
}

static bool use_listed_module(struct binary *binary, const struct boot_symbols *boot,
			      const struct kallsyms_module *listed, uint64_t start, bool same_boot)
{
	struct build_id loaded = { 0 };

	if (strcmp(boot->path, LIVE_KALLSYMS) == 0 && !loaded_module_matches(binary, &loaded)) {
		log_attempt(binary, boot->path, VERDICT_REFUSED,
			    "the loaded module's build ID differs", &loaded);
		return false;
	}

	/* A module can be rebuilt while the kernel stays the same. */
	bool certain = same_boot || build_ids_match(&loaded, &binary->object->build_id);

	binary->listed = (struct name_list){ listed->symbols, start };
	log_used(binary, boot->path, "symbols",
		 certain || boot->trust == TRUST_VOUCHED ? boot->trust : TRUST_UNVERIFIED, &loaded);
	return true;
}

bool module_use_kallsyms(struct binary *binary, bool same_boot)
{
	const struct object *module = binary->object;

	if (binary->symbolizer->kernel == NO_ID || module->guest)
		return false;

	struct binary *kernel =
		symbolizer_lock_binary(binary->symbolizer, binary->symbolizer->kernel);
	const struct boot_symbols *boot = boot_symbols_of(kernel);

	binary_unlock(kernel);

	const struct kallsyms_module *listed =
		boot ? g_hash_table_lookup(boot->kallsyms->modules, module->name) : NULL;

	if (!listed || listed->first_code == UINT64_MAX)
		return false;

	/* Modules are loaded at page boundaries, and their code comes first. */
	uint64_t page = listed->first_code & -PAGE_BYTES;
	bool in_place = !boot->shift && page == (module->start & -PAGE_BYTES);

	return in_place == same_boot &&
	       use_listed_module(binary, boot, listed, page + module->start % PAGE_BYTES,
				 same_boot);
}
