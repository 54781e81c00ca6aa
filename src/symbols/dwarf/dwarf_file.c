#include "symbols/dwarf/dwarf_file.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "symbols/elf/elf_image.h"
#include "symbols/elf/relocate.h"
#include "symbols/files/decompress.h"
#include "symbols/search_log.h"

#include <pthread.h>
#include <unistd.h>

/* ELFCOMPRESS_ZSTD, which <elf.h> has only since glibc 2.37. */
enum {
	SECTION_COMPRESSED_WITH_ZSTD = 2
};

/* The first section of each part is its main section. */
static const struct section_kind {
	const char *name;
	enum dwarf_part part;
} section_kinds[] = {
	{ ".debug_info", DWARF_INFO },        { ".debug_abbrev", DWARF_INFO },
	{ ".debug_str", DWARF_INFO },         { ".debug_line_str", DWARF_INFO },
	{ ".debug_str_offsets", DWARF_INFO }, { ".debug_addr", DWARF_INFO },
	{ ".debug_ranges", DWARF_INFO },      { ".debug_rnglists", DWARF_INFO },
	{ ".debug_line", DWARF_LINES },       { ".debug_frame", DWARF_FRAMES },
};

enum {
	SECTION_KIND_COUNT = G_N_ELEMENTS(section_kinds),
	COSTLY_PACKED_SIZE = 256 << 10,
};

/* A section on its way into the unpacked copy. */
struct copied_section {
	const struct section_kind *kind;
	const struct elf_section *stored;
	enum compression compression;
	struct bytes packed;
	struct image_section *copy;
	GError *error;
};

struct dwarf_file {
	const struct elf_file *elf;
	GBytes *image; /* what libdw reads; NULL if a copy would be too large */
	pthread_mutex_t lock;
	enum dwarf_part loaded_parts;
	size_t count; /* 0 if the file is read where it lies */
	struct copied_section sections[SECTION_KIND_COUNT];
	struct image_section copies[SECTION_KIND_COUNT];

	/* Set only for a shared file, which outlives the ELF file that it was made for. */
	char *key;
	struct elf_file *own_elf;
	unsigned users;
};

/* The two sides of a comparison are imported apart, and most of their files are the same. */
static GHashTable *shared_files; /* by key */
static pthread_mutex_t shared_files_lock = PTHREAD_MUTEX_INITIALIZER;

struct load {
	const struct elf_file *elf;
	struct copied_section *sections[SECTION_KIND_COUNT];
};

/* Before ELF had a flag for it, compressed sections had a z in their name. */
static const struct elf_section *find_stored(const struct elf_file *file, const char *name)
{
	g_autofree char *old_name = g_strconcat(".z", name + 1, NULL);
	const struct elf_section *section = elf_file_section(file, name);

	if (!section)
		section = elf_file_section(file, old_name);
	return section && section->bytes.size ? section : NULL;
}

bool dwarf_file_has(const struct elf_file *file, enum dwarf_part part)
{
	const struct section_kind *kind = section_kinds;

	while (kind->part != part)
		kind++;
	return find_stored(file, kind->name);
}

static bool is_compressed(const struct elf_section *section)
{
	return section->header.sh_flags & SHF_COMPRESSED ||
	       g_str_has_prefix(section->name, ".zdebug");
}

bool dwarf_file_is_costly(const struct elf_file *file)
{
	const struct elf_section *info = find_stored(file, ".debug_info");

	return info && is_compressed(info) && info->bytes.size >= COSTLY_PACKED_SIZE;
}

static bool needs_copy(const struct elf_file *elf)
{
	for (size_t i = 0; i < elf->section_count; i++)
		if (is_compressed(&elf->sections[i]))
			return true;
	return elf->header.e_type == ET_REL;
}

/* Finds out how the section is packed, and returns its size once unpacked. */
static uint64_t read_packing(const struct elf_file *elf, struct copied_section *section)
{
	struct cursor cursor = cursor_over(section->stored->bytes, elf->swapped);
	size_t word = elf_file_word_size(elf);
	uint64_t size = cursor.left;

	if (section->stored->header.sh_flags & SHF_COMPRESSED) {
		uint32_t type = cursor_u32(&cursor);

		section->compression =
			type == SECTION_COMPRESSED_WITH_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_ZLIB;
		cursor_bytes(&cursor, word - sizeof type);
		size = cursor_number(&cursor, word);
		cursor_bytes(&cursor, word);
	} else if (is_compressed(section->stored)) {
		section->compression = COMPRESSION_ZLIB;
		cursor.swapped = !order_is_big_endian(false);
		cursor_bytes(&cursor, strlen("ZLIB"));
		size = cursor_u64(&cursor);
	}
	section->packed = cursor_rest(&cursor);
	return decompress_check_size(section->packed, size, &section->error) ? size : 0;
}

static GBytes *lay_out_copy(struct dwarf_file *file, enum dwarf_part parts)
{
	for (const struct section_kind *kind = section_kinds;
	     kind < section_kinds + SECTION_KIND_COUNT; kind++) {
		const struct elf_section *stored = find_stored(file->elf, kind->name);

		if (!stored || !(kind->part & parts))
			continue;

		struct copied_section *section = &file->sections[file->count];

		*section = (struct copied_section){ .kind = kind,
						    .stored = stored,
						    .copy = &file->copies[file->count++] };
		section->copy->name = kind->name;
		section->copy->size = read_packing(file->elf, section);
	}
	return elf_image_new(&file->elf->header, file->copies, file->count);
}

static struct dwarf_file *make_file(const struct elf_file *elf, enum dwarf_part parts)
{
	struct dwarf_file *file = g_new0(struct dwarf_file, 1);

	file->elf = elf;
	file->image = needs_copy(elf) ? lay_out_copy(file, parts) : g_bytes_ref(elf->contents);
	pthread_mutex_init(&file->lock, NULL);
	return file;
}

static struct dwarf_file *share_file(const struct elf_file *elf, enum dwarf_part parts)
{
	g_autofree char *key = g_strdup_printf("%s %zu %d %s", build_id_text(&elf->build_id).text,
					       g_bytes_get_size(elf->contents), parts, elf->path);

	pthread_mutex_lock(&shared_files_lock);
	if (!shared_files)
		shared_files = g_hash_table_new(g_str_hash, g_str_equal);

	struct dwarf_file *file = g_hash_table_lookup(shared_files, key);

	if (!file) {
		struct elf_file *own_elf = elf_file_new(elf->path, elf->contents, NULL);

		/* That fails only if the file was overwritten this moment. */
		file = make_file(own_elf ? own_elf : elf, parts);
		file->own_elf = own_elf;
		file->key = g_steal_pointer(&key);
		if (own_elf)
			g_hash_table_insert(shared_files, file->key, file);
	}
	file->users++;
	pthread_mutex_unlock(&shared_files_lock);
	return file;
}

/* False if it has other users. */
static bool stop_sharing(struct dwarf_file *file)
{
	pthread_mutex_lock(&shared_files_lock);

	bool was_last = --file->users == 0;

	if (was_last)
		g_hash_table_remove(shared_files, file->key);
	pthread_mutex_unlock(&shared_files_lock);
	return was_last;
}

struct dwarf_file *dwarf_file_new(const struct elf_file *elf, enum dwarf_part parts)
{
	return (elf->build_id.size && dwarf_file_is_costly(elf) ? share_file : make_file)(elf,
											  parts);
}

void dwarf_file_free(struct dwarf_file *file)
{
	if (file->own_elf && !stop_sharing(file))
		return;
	g_clear_pointer(&file->own_elf, elf_file_free);
	g_free(file->key);
	for (size_t i = 0; i < file->count; i++)
		g_clear_error(&file->sections[i].error);
	g_bytes_unref(file->image);
	pthread_mutex_destroy(&file->lock);
	g_free(file);
}

static void load_section(const struct load *load, struct copied_section *section)
{
	uint8_t *bytes = section->copy->bytes;
	size_t size = (size_t)section->copy->size;

	if (section->compression == COMPRESSION_NONE)
		memcpy(bytes, section->packed.data, size);
	else if (!decompress_into(section->compression, section->packed, bytes, size,
				  &section->error))
		return;
	if (load->elf->header.e_type == ET_REL) {
		g_autoptr(GBytes) relocated = relocate_section(load->elf, section->stored,
							       g_bytes_new_static(bytes, size));

		memmove(bytes, contents_bytes(relocated).data, size);
	}
}

/* While one thread inflates the main section, by far the largest, another faults in its pages. */
static void load_item(void *context, size_t item, unsigned worker G_GNUC_UNUSED)
{
	const struct load *load = context;

	if (item != 1)
		load_section(load, load->sections[item ? item - 1 : 0]);
	else if (load->sections[0]->packed.size >= COSTLY_PACKED_SIZE)
		memory_populate(load->sections[0]->copy->bytes,
				(size_t)load->sections[0]->copy->size);
}

static bool load_parts(struct dwarf_file *file, enum dwarf_part parts, unsigned jobs,
		       GError **error)
{
	struct load load = { .elf = file->elf };
	size_t count = 0;

	if (!file->image)
		return error_set(error, ERROR_IO, "its sections are too large");
	pthread_mutex_lock(&file->lock);
	for (size_t i = 0; i < file->count; i++) {
		struct copied_section *section = &file->sections[i];

		if (section->kind->part & parts & ~file->loaded_parts && section->copy->size)
			load.sections[count++] = section;
	}
	parallel_for(jobs, count ? count + 1 : 0, load_item, &load);
	file->loaded_parts |= parts;
	pthread_mutex_unlock(&file->lock);

	for (size_t i = 0; i < file->count; i++)
		if (file->sections[i].kind->part & parts && file->sections[i].error)
			return error_set(error, ERROR_IO, "%s: %s", file->sections[i].kind->name,
					 file->sections[i].error->message);
	return true;
}

/* Takes ownership of `elf`. */
static struct dwarf_handle *handle_over_elf(Elf *elf, GError **error)
{
	OWNED(dwarf_handle) *handle = g_new0(struct dwarf_handle, 1);

	handle->elf = elf;
	handle->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!handle->dwarf) {
		error_set(error, ERROR_IO, "%s", dwarf_errmsg(-1));
		return NULL;
	}
	return g_steal_pointer(&handle);
}

static struct dwarf_handle *handle_over_image(GBytes *image, GError **error)
{
	struct bytes bytes = contents_bytes(image);
	struct dwarf_handle *handle =
		handle_over_elf(elf_memory((char *)bytes.data, bytes.size), error);

	if (handle)
		handle->image = g_bytes_ref(image);
	return handle;
}

static bool names_dwz_file(const struct elf_file *elf)
{
	for (size_t i = 0; i < elf->section_count; i++)
		if (strstr(elf->sections[i].name, "gnu_debugaltlink"))
			return true;
	return false;
}

/* Until it is given a dwz file, libdw opens whatever path the file names, even a FIFO. */
static struct dwarf_handle *with_blank_dwz_file(struct dwarf_handle *handle,
						const struct elf_file *elf, GError **error)
{
	if (!handle)
		return NULL;

	struct image_section frames = { .name = ".debug_frame", .size = 1 };
	g_autoptr(GBytes) image = elf_image_new(&elf->header, &frames, 1);

	frames.bytes[0] = 0;
	handle->blank = handle_over_image(image, error);
	if (handle->blank)
		dwarf_setalt(handle->dwarf, handle->blank->dwarf);
	else
		g_clear_pointer(&handle, dwarf_handle_free);
	return handle;
}

struct dwarf_handle *dwarf_handle_new(struct dwarf_file *file, enum dwarf_part parts, unsigned jobs,
				      GError **error)
{
	if (!load_parts(file, parts, jobs, error))
		return NULL;

	struct dwarf_handle *handle = handle_over_image(file->image, error);

	return names_dwz_file(file->elf) ? with_blank_dwz_file(handle, file->elf, error) : handle;
}

static struct bytes unpacked_section(const struct dwarf_file *file, const char *name)
{
	for (size_t i = 0; i < file->count; i++)
		if (strcmp(file->copies[i].name, name) == 0)
			return (struct bytes){ file->copies[i].bytes,
					       (size_t)file->copies[i].size };
	return elf_file_section_bytes(file->elf, name);
}

struct line_sections dwarf_file_line_sections(const struct dwarf_file *file)
{
	return (struct line_sections){ .lines = unpacked_section(file, ".debug_line"),
				       .line_strings = unpacked_section(file, ".debug_line_str"),
				       .strings = unpacked_section(file, ".debug_str"),
				       .swapped = file->elf->swapped };
}

struct dwarf_handle *dwarf_handle_from_path(const struct elf_file *elf, GError **error)
{
	int fd = file_open_regular(elf->path, error);

	if (fd < 0)
		return NULL;

	struct dwarf_handle *handle = handle_over_elf(elf_begin(fd, ELF_C_READ_MMAP, NULL), error);

	if (handle)
		elf_cntl(handle->elf, ELF_C_FDDONE);
	close(fd);
	return with_blank_dwz_file(handle, elf, error);
}

struct dwarf_handle *dwarf_handle_for_frames(const struct elf_file *elf)
{
	if (!dwarf_file_has(elf, DWARF_FRAMES))
		return NULL;

	OWNED(dwarf_file) *file = dwarf_file_new(elf, DWARF_FRAMES);

	return dwarf_handle_new(file, DWARF_FRAMES, 1, NULL);
}

void dwarf_handle_free(struct dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->elf);
	g_clear_pointer(&handle->blank, dwarf_handle_free);
	g_bytes_unref(handle->image);
	g_free(handle);
}
