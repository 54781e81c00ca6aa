#include "symbols/dwarf_file.h"

#include "base/file.h"
#include "base/parallel.h"
#include "symbols/decompress.h"
#include "symbols/relocate.h"

#include <pthread.h>
#include <unistd.h>

/* ELFCOMPRESS_ZSTD, which <elf.h> has only since glibc 2.37. */
enum {
	SECTION_COMPRESSED_WITH_ZSTD = 2
};

/* The first of each part is its main one. */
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
	SECTION_KIND_COUNT = G_N_ELEMENTS(section_kinds)
};

struct loaded_section {
	const struct section *stored; /* NULL if the file has none */
	GBytes *bytes;
	GError *error;
};

struct dwarf_file {
	const struct elf_file *elf;
	pthread_mutex_t lock;
	enum dwarf_part loaded_parts;
	struct loaded_section sections[SECTION_KIND_COUNT];
};

struct load {
	const struct elf_file *elf;
	struct loaded_section *sections[SECTION_KIND_COUNT];
};

/* Before ELF had a flag for it, compressed sections were told by a z in their name. */
static const struct section *find_stored(const struct elf_file *file, const char *name)
{
	g_autofree char *old_name = g_strconcat(".z", name + 1, NULL);
	const struct section *section = elf_file_section(file, name);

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

struct dwarf_file *dwarf_file_new(const struct elf_file *elf)
{
	struct dwarf_file *file = g_new0(struct dwarf_file, 1);

	file->elf = elf;
	pthread_mutex_init(&file->lock, NULL);
	for (size_t i = 0; i < SECTION_KIND_COUNT; i++)
		file->sections[i].stored = find_stored(elf, section_kinds[i].name);
	return file;
}

void dwarf_file_free(struct dwarf_file *file)
{
	for (size_t i = 0; i < SECTION_KIND_COUNT; i++) {
		g_bytes_unref(file->sections[i].bytes);
		g_clear_error(&file->sections[i].error);
	}
	pthread_mutex_destroy(&file->lock);
	g_free(file);
}

static bool is_compressed(const struct section *section)
{
	return section->header.sh_flags & SHF_COMPRESSED || section->name[1] == 'z';
}

static GBytes *unpack(const struct elf_file *file, const struct section *section, GError **error)
{
	struct cursor cursor = cursor_over(section->bytes, file->swapped);
	size_t word = elf_file_word_size(file);
	uint32_t type = ELFCOMPRESS_ZLIB;
	uint64_t size;

	if (!is_compressed(section))
		return g_bytes_new_static(section->bytes.data, section->bytes.size);
	if (section->header.sh_flags & SHF_COMPRESSED) {
		type = cursor_u32(&cursor);
		cursor_bytes(&cursor, word - sizeof type);
		size = cursor_number(&cursor, word);
		cursor_bytes(&cursor, word);
	} else {
		cursor.swapped = !order_is_big_endian(false);
		cursor_bytes(&cursor, strlen("ZLIB"));
		size = cursor_u64(&cursor);
	}
	return decompress(type == SECTION_COMPRESSED_WITH_ZSTD ? COMPRESSION_ZSTD
							       : COMPRESSION_ZLIB,
			  cursor_rest(&cursor), size, error);
}

static void load_section(void *context, size_t item, unsigned worker)
{
	const struct load *load = context;
	struct loaded_section *section = load->sections[item];

	(void)worker;
	section->bytes = unpack(load->elf, section->stored, &section->error);
	if (section->bytes && load->elf->header.e_type == ET_REL)
		section->bytes = relocate_section(load->elf, section->stored, section->bytes);
}

static bool load_parts(struct dwarf_file *file, enum dwarf_part parts, unsigned jobs,
		       GError **error)
{
	struct load load = { .elf = file->elf };
	size_t count = 0;
	bool compressed = false;

	pthread_mutex_lock(&file->lock);
	for (size_t i = 0; i < SECTION_KIND_COUNT; i++) {
		if (file->sections[i].stored &&
		    section_kinds[i].part & parts & ~file->loaded_parts) {
			load.sections[count++] = &file->sections[i];
			compressed |= is_compressed(file->sections[i].stored);
		}
	}
	parallel_for(compressed ? jobs : 1, count, load_section, &load);
	file->loaded_parts |= parts;
	pthread_mutex_unlock(&file->lock);

	for (size_t i = 0; i < SECTION_KIND_COUNT; i++)
		if (section_kinds[i].part & parts && file->sections[i].error)
			return error_set(error, ERROR_IO, "%s: %s", section_kinds[i].name,
					 file->sections[i].error->message);
	return true;
}

/* Returns the section's data, or NULL if libelf is out of memory. */
static Elf_Data *add_section(struct dwarf_handle *handle, const char *name, uint32_t type,
			     struct bytes bytes)
{
	Elf_Scn *section = elf_newscn(handle->elf);
	Elf_Data *data = elf_newdata(section);
	GElf_Shdr header = { .sh_name = (uint32_t)handle->section_names->len,
			     .sh_type = type,
			     .sh_size = bytes.size };

	if (!data || !gelf_update_shdr(section, &header))
		return NULL;
	g_string_append_len(handle->section_names, name, (gssize)strlen(name) + 1);
	data->d_buf = (void *)bytes.data;
	data->d_size = bytes.size;
	return data;
}

static bool assemble(struct dwarf_handle *handle, const struct dwarf_file *file,
		     enum dwarf_part parts)
{
	GElf_Ehdr header = file->elf->header;

	if (!gelf_newehdr(handle->elf, header.e_ident[EI_CLASS]))
		return false;
	for (size_t i = 0; i < SECTION_KIND_COUNT; i++) {
		GBytes *bytes = section_kinds[i].part & parts ? file->sections[i].bytes : NULL;

		if (!bytes)
			continue;
		g_ptr_array_add(handle->sections, g_bytes_ref(bytes));
		if (!add_section(handle, section_kinds[i].name, SHT_PROGBITS,
				 contents_bytes(bytes)))
			return false;
	}

	/* The table of names is complete only once its own, which is empty, has been added. */
	Elf_Data *names = add_section(handle, "", SHT_STRTAB,
				      (struct bytes){ NULL, handle->section_names->len + 1 });

	if (!names)
		return false;
	names->d_buf = handle->section_names->str;
	header.e_shstrndx = (uint16_t)(handle->sections->len + 1);
	header.e_shnum = header.e_shstrndx + 1;
	header.e_phnum = 0;
	return gelf_update_ehdr(handle->elf, &header);
}

struct dwarf_handle *dwarf_handle_new(struct dwarf_file *file, enum dwarf_part parts, unsigned jobs,
				      GError **error)
{
	if (!load_parts(file, parts, jobs, error))
		return NULL;

	/* Nothing is read or written through it: it tells libdw where to look for .dwo files. */
	int fd = file_open_regular(file->elf->path, error);

	if (fd < 0)
		return NULL;

	OWNED(dwarf_handle) *handle = g_new0(struct dwarf_handle, 1);

	handle->sections = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	handle->section_names = g_string_new_len("", 1);
	handle->elf = elf_begin(fd, ELF_C_WRITE, NULL);
	if (assemble(handle, file, parts))
		handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
	elf_cntl(handle->elf, ELF_C_FDDONE);
	close(fd);
	if (!handle->dwarf) {
		error_set(error, ERROR_IO, "%s", dwarf_errmsg(-1));
		return NULL;
	}
	return g_steal_pointer(&handle);
}

struct dwarf_handle *dwarf_handle_for_frames(const struct elf_file *elf)
{
	if (!dwarf_file_has(elf, DWARF_FRAMES))
		return NULL;

	OWNED(dwarf_file) *file = dwarf_file_new(elf);

	return dwarf_handle_new(file, DWARF_FRAMES, 1, NULL);
}

void dwarf_handle_free(struct dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->elf);
	g_string_free(handle->section_names, true);
	g_ptr_array_unref(handle->sections);
	g_free(handle);
}
