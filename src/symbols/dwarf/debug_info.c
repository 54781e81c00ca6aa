#include "symbols/dwarf/debug_info.h"

#include "symbols/dwarf/die_names.h"
#include "symbols/elf/relocate.h"
#include "symbols/search/search.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <stdlib.h>

#define SHARED_LINK ".gnu_debugaltlink"

static uint64_t lowest_code_address(const struct elf_file *file)
{
	uint64_t lowest = UINT64_MAX;

	for (size_t i = 0; i < file->section_count; i++)
		if (file->sections[i].header.sh_flags & SHF_EXECINSTR)
			lowest = MIN(lowest, file->sections[i].header.sh_addr);
	return lowest;
}

static void find_shared_file(struct binary *binary, struct debug_info *info)
{
	struct cursor link = cursor_over(elf_file_section_bytes(info->elf, SHARED_LINK), false);
	const char *name = cursor_string(&link);
	struct build_id id = build_id_of_bytes(cursor_rest(&link));

	if (!id.size)
		return;
	info->shared_elf = search_shared_debug_file(binary, info->elf, name, &id);
	if (info->shared_elf)
		info->shared = dwarf_file_new(info->shared_elf, DWARF_INFO | DWARF_LINES);
	else
		log_note(binary, "some inlined functions have no names without the dwz file %s",
			 name);
}

static const char *unreadable_form(const struct elf_file *file)
{
	if (file->header.e_type == ET_REL && !relocate_supports(file))
		return "inlined frames and lines are not read from modules of this architecture";
	if (elf_file_section(file, ".debug_sup"))
		return "elfutils cannot read debug information that dwz --dwarf-5 made";
	return NULL;
}

static void use_go_tables(struct binary *binary)
{
	struct debug_info info = { .go = go_module_find(binary->image) };

	if (!info.go)
		return;
	binary->debug_info = g_memdup2(&info, sizeof info);
	binary->log.has_debug_info = true;
}

void debug_info_load(struct binary *binary)
{
	const struct elf_file *file =
		dwarf_file_has(binary->image, DWARF_INFO) ? binary->image : binary->debug;

	if (!dwarf_file_has(file, DWARF_INFO)) {
		use_go_tables(binary);
		return;
	}
	if (unreadable_form(file)) {
		log_note(binary, "%s", unreadable_form(file));
		return;
	}
	binary->debug_info = g_new(struct debug_info, 1);
	*binary->debug_info =
		(struct debug_info){ .elf = file,
				     .main = dwarf_file_new(file, DWARF_INFO | DWARF_LINES),
				     .lowest_code = lowest_code_address(file) };
	binary->log.has_debug_info = true;
	find_shared_file(binary, binary->debug_info);
}

void debug_info_free(struct debug_info *info)
{
	g_clear_pointer(&info->spare, debug_reader_free);
	g_clear_pointer(&info->go, go_module_free);
	g_clear_pointer(&info->main, dwarf_file_free);
	g_clear_pointer(&info->shared, dwarf_file_free);
	g_clear_pointer(&info->shared_elf, elf_file_free);
	g_free(info);
}

static void note_unreadable(struct binary *binary, const char *path, const char *reason)
{
	pthread_mutex_lock(&binary->lock);
	log_note(binary, "no inlined frames from %s: %s", path, reason);
	binary_unlock(binary);
}

struct debug_reader *debug_reader_new(struct binary *binary, enum dwarf_part parts, unsigned jobs)
{
	const struct debug_info *info = binary->debug_info;

	if (binary->store->options.skip_costly_debug_info && dwarf_file_is_costly(info->elf))
		return NULL;

	g_autoptr(GError) error = NULL;
	struct dwarf_handle *handle = dwarf_handle_new(info->main, parts, jobs, &error);

	if (!handle) {
		note_unreadable(binary, info->elf->path, error->message);
		return NULL;
	}

	struct debug_reader *reader = g_new(struct debug_reader, 1);

	*reader = (struct debug_reader){
		.binary = binary, .parts = parts, .main = handle, .names = die_names_new(binary)
	};
	if (info->shared)
		reader->shared = dwarf_handle_new(info->shared, parts, jobs, &error);
	if (reader->shared)
		dwarf_setalt(handle->dwarf, reader->shared->dwarf);
	else if (error)
		note_unreadable(binary, info->shared_elf->path, error->message);
	return reader;
}

void debug_reader_free(struct debug_reader *reader)
{
	die_names_free(reader->names);
	dwarf_handle_free(reader->main);
	g_clear_pointer(&reader->shared, dwarf_handle_free);
	g_clear_pointer(&reader->on_disk, dwarf_handle_free);
	g_free(reader);
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* libdw opens split files by itself, so each path must be absent or a plain ELF file. */
static bool is_safe_to_open(struct binary *binary, const char *path)
{
	g_autoptr(GError) error = NULL;
	OWNED(elf_file) *file = elf_file_open(path, &error);

	if (file ? !elf_file_section(file, SHARED_LINK) : path_is_absent(path))
		return true;
	note_unreadable(binary, path, file ? "it refers to a dwz file" : error->message);
	return false;
}

static char *resolve(const char *directory, const char *path)
{
	return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(directory, path, NULL);
}

static char *package_path(const char *path)
{
	char *real = realpath(path, NULL);
	char *package = g_strconcat(real ? real : path, ".dwp", NULL);

	free(real);
	return package;
}

/* The ID that ties a skeleton to its split unit. */
static uint64_t unit_id(Dwarf_Die *unit)
{
	uint64_t id = 0;

	dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

static bool find_split_root(Dwarf_Die *skeleton, Dwarf_Die *root)
{
	return dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, root, NULL, NULL, NULL) == 0 &&
	       root->addr;
}

/* From memory libdw follows only absolute paths. The file may have changed since we read it. */
static bool find_split_root_beside(struct debug_reader *reader, Dwarf_Die *skeleton,
				   Dwarf_Die *root)
{
	Dwarf_Die reopened;

	if (!reader->on_disk)
		reader->on_disk = dwarf_handle_from_path(reader->binary->debug_info->elf, NULL);
	return reader->on_disk &&
	       dwarf_offdie(reader->on_disk->dwarf, dwarf_dieoffset(skeleton), &reopened) &&
	       unit_id(&reopened) == unit_id(skeleton) && find_split_root(&reopened, root);
}

static bool open_split_unit(struct debug_reader *reader, Dwarf_Die *unit, const char *name,
			    Dwarf_Die *root)
{
	struct binary *binary = reader->binary;
	const char *path = binary->debug_info->elf->path;
	const char *compiled_in = string_attribute(unit, DW_AT_comp_dir);
	g_autofree char *directory = path_real_directory(path);
	g_autofree char *build_directory = resolve(directory, compiled_in ? compiled_in : ".");
	g_autofree char *beside = resolve(directory, name), *built = resolve(build_directory, name);
	g_autofree char *package = package_path(path);

	if (!is_safe_to_open(binary, beside) || !is_safe_to_open(binary, built) ||
	    !is_safe_to_open(binary, package))
		return false;
	if (find_split_root(unit, root) || find_split_root_beside(reader, unit, root))
		return true;
	if (!path_is_absent(package) && !_ELFUTILS_PREREQ(0, 191))
		note_unreadable(binary, package, "reading .dwp files needs elfutils 0.191");
	else
		note_unreadable(binary, built, "it is missing, or from another build");
	return false;
}

bool debug_reader_unit_root(struct debug_reader *reader, Dwarf_Die *unit, Dwarf_Die *root)
{
	const char *split = string_attribute(unit, DW_AT_dwo_name);

	if (!split)
		split = string_attribute(unit, DW_AT_GNU_dwo_name);
	if (split)
		return open_split_unit(reader, unit, split, root);
	*root = *unit;
	return true;
}

char *debug_reader_declaration_file(const struct debug_reader *reader, Dwarf_Die *function,
				    Dwarf_Die *unit)
{
	const struct debug_info *info = reader->binary->debug_info;
	Dwarf_Attribute file, table;
	Dwarf_Word index, offset;
	Dwarf_Die owner = *unit;

	if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &file), &index) != 0)
		return NULL;

	/* A split unit uses the line table of its skeleton. */
	Dwarf *dwarf = dwarf_cu_getdwarf(file.cu);
	bool is_shared = reader->shared && dwarf == reader->shared->dwarf;

	if (((is_shared || dwarf == reader->main->dwarf) &&
	     !dwarf_cu_die(file.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL)) ||
	    dwarf_formudata(dwarf_attr(&owner, DW_AT_stmt_list, &table), &offset) != 0)
		return NULL;

	struct line_sections sections =
		dwarf_file_line_sections(is_shared ? info->shared : info->main);
	g_autofree char *name = line_header_file(&sections, offset, index);
	const char *directory = string_attribute(&owner, DW_AT_comp_dir);

	if (!directory)
		directory = string_attribute(unit, DW_AT_comp_dir);
	return name ? resolve(directory ? directory : ".", name) : NULL;
}
