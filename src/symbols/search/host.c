#include "symbols/search/host.h"

#include "symbols/elf/elf_file.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

char *host_refusal(const struct recording *recording)
{
	struct utsname host;

	if (uname(&host) != 0)
		return g_strdup("no build ID, and this machine cannot be identified");
	if (recording->arch && strcmp(recording->arch, host.machine) != 0)
		return g_strdup_printf("no build ID, and recorded on %s, not %s", recording->arch,
				       host.machine);
	if (recording->os_release && strcmp(recording->os_release, host.release) != 0)
		return g_strdup_printf("no build ID, and recorded under kernel %s, not %s",
				       recording->os_release, host.release);
	return NULL;
}

bool host_is_recorded(const struct recording *recording)
{
	g_autofree char *refusal = host_refusal(recording);

	return !refusal &&
	       (!recording->hostname || strcmp(recording->hostname, g_get_host_name()) == 0);
}

bool host_booted_before(const struct recording *recording)
{
	struct timespec uptime;

	return clock_gettime(CLOCK_BOOTTIME, &uptime) == 0 &&
	       g_get_real_time() / G_USEC_PER_SEC - uptime.tv_sec <=
		       recording->mtime_ns / 1000000000;
}

struct build_id host_build_id(const char *notes_path)
{
	struct file_facts facts;
	g_autoptr(GBytes) notes = contents_read(notes_path, &facts, NULL);

	return notes ? build_id_in_notes(cursor_over(contents_bytes(notes), false))
		     : (struct build_id){ 0 };
}

struct build_id host_build_id_of_file(const char *path)
{
	OWNED(elf_file) *file = elf_file_open(path, NULL);

	return file ? file->build_id : (struct build_id){ 0 };
}

/* A string table shares the ends of strings, so only a symbol tells where a name begins. */
static bool has_symbol(const struct elf_file *file, uint32_t table_type, const char *name)
{
	const struct elf_section *table = elf_file_section_of_type(file, table_type);

	if (!table || table->header.sh_link >= file->section_count)
		return false;

	struct bytes strings = file->sections[table->header.sh_link].bytes;
	size_t size = strlen(name) + 1;
	Elf_Data *symbols = strings.size && memmem(strings.data, strings.size, name, size)
				    ? elf_getdata(table->handle, NULL)
				    : NULL;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
		if (symbol.st_name <= strings.size - size &&
		    memcmp(strings.data + symbol.st_name, name, size) == 0)
			return true;
	return false;
}

/* The full table can be large. A sanitizer's runtime, which only that shows, starts early. */
bool host_program_links(const char *path, const char *const *names)
{
	OWNED(elf_file) *file = elf_file_open(path, NULL);
	bool starts_early = elf_file_section_of_type(file, SHT_PREINIT_ARRAY);

	for (; *names; names++)
		if (has_symbol(file, SHT_DYNSYM, *names) ||
		    (starts_early && has_symbol(file, SHT_SYMTAB, *names)))
			return true;
	return false;
}

GBytes *host_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	/* The kernel maps the whole file, which ends with its section headers. */
	return header ? g_bytes_new(header,
				    header->e_shoff + (size_t)header->e_shnum * header->e_shentsize)
		      : NULL;
}
