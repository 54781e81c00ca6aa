#include "symbols/search/search.h"

#include "symbols/dwarf/dwarf_file.h"
#include "symbols/kernel/kernel.h"
#include "symbols/search/candidate.h"
#include "symbols/search/places.h"
#include "symbols/search/running.h"

#include <libdeflate.h>

/* What a debug file must match: the build ID, or where it has none, the link's checksum. */
struct wanted {
	const struct build_id *id;
	const char *link; /* NULL if there is none */
	uint32_t crc;
};

static struct wanted wanted_by(const struct binary *binary)
{
	const struct elf_file *image = binary->image;

	if (!image)
		return (struct wanted){ .id = &binary->wanted };

	struct cursor link =
		cursor_over(elf_file_section_bytes(image, ".gnu_debuglink"), image->swapped);
	const char *name = cursor_string(&link);

	cursor_bytes(&link, 3 - strlen(name) % 4);

	uint32_t crc = cursor_u32(&link);

	return (struct wanted){ &image->build_id, link.failed ? NULL : name, crc };
}

static bool matches(struct binary *binary, const struct elf_file *file, const struct wanted *wanted)
{
	if (!wanted->link || (wanted->id->size && file->build_id.size))
		return candidate_has_id(binary, file, wanted->id);

	struct bytes bytes = contents_bytes(file->contents);

	return libdeflate_crc32(0, bytes.data, bytes.size) == wanted->crc ||
	       candidate_refuse(binary, file, "its checksum is not the one in .gnu_debuglink");
}

/* prelink and Android's relocation packer move code after the debug file is split off. */
static bool has_same_addresses(const struct elf_file *a, const struct elf_file *b)
{
	const struct elf_section *a_text = elf_file_section(a, ".text");
	const struct elf_section *b_text = elf_file_section(b, ".text");

	return !a_text || !b_text || a_text->header.sh_addr == b_text->header.sh_addr;
}

static bool lay_out(struct binary *binary, const struct elf_file *file)
{
	if (binary->layout->len)
		return has_same_addresses(binary->image, file) ||
		       candidate_refuse(binary, file, "its code has other addresses");
	if (binary->object->kind == OBJECT_KERNEL)
		return kernel_lay_out(binary, file);
	if (binary->object->kind == OBJECT_MODULE)
		layout_add_module(binary->layout, file);
	else
		layout_add_matching_segment(binary->layout, file, binary->object);
	return binary->layout->len ||
	       candidate_refuse(
		       binary, file,
		       "none of its segments fits the mapping, so the binary is needed too");
}

static bool has_symtab(const struct elf_file *file)
{
	return elf_file_section_of_type(file, SHT_SYMTAB);
}

/* True once there is debug information. A file with symbols alone is kept until then. */
static bool try_path(struct binary *binary, const char *path, const struct wanted *wanted)
{
	if (binary->image && strcmp(path, binary->image->path) == 0)
		return false;

	OWNED(elf_file) *file = candidate_open(binary, path);

	if (!file || !matches(binary, file, wanted))
		return false;

	bool complete = dwarf_file_has(file, DWARF_INFO);

	if (!complete && (binary->debug || !has_symtab(file)))
		return candidate_refuse(binary, file, "it has no debug information");
	if (!lay_out(binary, file))
		return false;
	g_clear_pointer(&binary->debug, elf_file_free);
	binary->debug = g_steal_pointer(&file);
	log_used(binary, path, complete ? "debug information" : "symbols", TRUST_VERIFIED,
		 &binary->debug->build_id);
	binary_watch(binary, path);
	return complete;
}

/* The options that lead to the debug files of a container which still runs. */
static bool look_in_container(const struct binary *binary, struct running_process *process,
			      struct symbol_options *options)
{
	*options = (struct symbol_options){ .symfs = process->root };
	return running_find_contained(binary->symbolizer->model, binary->object, process);
}

/* Adds to `places` those of `more` that lie under a root. Frees `more`. */
static void add_places_under(GPtrArray *places, GPtrArray *more, const char *root)
{
	for (size_t i = 0; i < more->len; i++)
		if (g_str_has_prefix(more->pdata[i], root))
			g_ptr_array_add(places, g_strdup(more->pdata[i]));
	g_ptr_array_unref(more);
}

void search_debug_file(struct binary *binary)
{
	if (dwarf_file_has(binary->image, DWARF_INFO))
		return;

	struct wanted wanted = wanted_by(binary);
	const char *path = binary->object->path;
	g_autoptr(GPtrArray) places =
		places_of_debug_file(&binary->store->options, path, wanted.id, wanted.link);
	struct running_process process;
	struct symbol_options inside;

	if (look_in_container(binary, &process, &inside))
		add_places_under(places,
				 places_of_debug_file(&inside, path, wanted.id, wanted.link),
				 process.root);
	for (size_t i = 0; i < places->len; i++)
		if (try_path(binary, places->pdata[i], &wanted))
			return;

	g_autofree char *downloaded = candidate_download(binary, DOWNLOAD_DEBUG_FILE, wanted.id);

	if (downloaded)
		try_path(binary, downloaded, &wanted);
}

static struct elf_file *try_shared(struct binary *binary, const char *path,
				   const struct build_id *id)
{
	OWNED(elf_file) *file = candidate_open(binary, path);

	if (!file || !candidate_has_id(binary, file, id))
		return NULL;
	log_attempt(binary, path, VERDICT_USED, "shared debug information", &file->build_id);
	binary_watch(binary, path);
	return g_steal_pointer(&file);
}

struct elf_file *search_shared_debug_file(struct binary *binary, const struct elf_file *referrer,
					  const char *link, const struct build_id *id)
{
	g_autoptr(GPtrArray) places =
		places_of_shared_debug_file(&binary->store->options, referrer->path, id, link);
	struct running_process process;
	struct symbol_options inside;

	if (look_in_container(binary, &process, &inside))
		add_places_under(places,
				 places_of_shared_debug_file(&inside, referrer->path, id, link),
				 process.root);
	for (size_t i = 0; i < places->len; i++) {
		struct elf_file *file = try_shared(binary, places->pdata[i], id);

		if (file)
			return file;
	}

	g_autofree char *downloaded = candidate_download(binary, DOWNLOAD_DEBUG_FILE, id);

	return downloaded ? try_shared(binary, downloaded, id) : NULL;
}
