#include "symbols/host.h"

#include "symbols/elf_file.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

char *host_objection(const struct recording *recording)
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

char *host_file_objection(const struct recording *recording, const struct object *object,
			  const struct file_facts *facts)
{
	char *objection = host_objection(recording);

	if (objection)
		return objection;
	if (object->guest)
		return g_strdup("no build ID, and it was mapped in a guest");
	if (object->deleted)
		return g_strdup("no build ID, and the mapped file had been deleted");
	if (object->inode_generation && facts->has_generation &&
	    (uint32_t)object->inode_generation != facts->generation)
		return g_strdup("no build ID, and it is not the inode that was mapped");

	/* An equal generation does not clear a file: cp overwrites one in place. */
	if (facts->mtime_ns > recording->mtime_ns)
		return g_strdup("no build ID, and it was modified after the recording");
	return NULL;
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

GBytes *host_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	/* The kernel maps the whole file, which ends with its section headers. */
	return header ? g_bytes_new(header,
				    header->e_shoff + (size_t)header->e_shnum * header->e_shentsize)
		      : NULL;
}
