#include "live/proc/maps.h"

#include <sys/mman.h>

static uint64_t take_number(char **text, unsigned base)
{
	uint64_t number = g_ascii_strtoull(*text, text, base);

	*text += **text != '\0';
	return number;
}

/* "55d0-55e0 r-xp 00002000 fe:01 1234   /bin/sh" */
static bool parse_line(char *line, struct mmap_record *map)
{
	map->start = take_number(&line, 16);
	map->length = take_number(&line, 16) - map->start;

	const char *modes = strsep(&line, " ");

	if (!line || strlen(modes) != strlen("r-xp"))
		return false;
	map->prot = (modes[0] == 'r' ? PROT_READ : 0) | (modes[1] == 'w' ? PROT_WRITE : 0) |
		    (modes[2] == 'x' ? PROT_EXEC : 0);
	map->flags = modes[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	map->pgoff = take_number(&line, 16);
	map->major = (uint32_t)take_number(&line, 16);
	map->minor = (uint32_t)take_number(&line, 16);
	map->inode = take_number(&line, 10);
	line += strspn(line, " ");

	/* gVisor names only the data before it. */
	bool is_vdso = !*line && map->prot & PROT_EXEC && g_strcmp0(map->path, "[vvar]") == 0;

	map->path = is_vdso                                     ? "[vdso]"
		    : !*line || g_str_has_prefix(line, "[anon") ? "//anon"
								: line;
	return true;
}

bool maps_take_line(char **text, struct mmap_record *map)
{
	for (char *line; (line = strsep(text, "\n"));)
		if (parse_line(line, map))
			return true;
	return false;
}
