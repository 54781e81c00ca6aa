#include "symbols/symbolizer.h"

#include "symbols/download.h"
#include "symbols/elf_file.h"
#include "symbols/kallsyms.h"

#include <errno.h>
#include <sys/stat.h>

static bool check_directory(const char *path, GError **error)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return error_set(error, ERROR_IO, "%s", g_strerror(errno));
	return S_ISDIR(status.st_mode) || error_set(error, ERROR_IO, "not a directory");
}

static bool check_kallsyms(const char *path, GError **error)
{
	OWNED(text_lines) *lines = text_lines_open(path, error);
	OWNED(kallsyms) *kallsyms = lines ? kallsyms_read(lines, true, error) : NULL;

	return kallsyms;
}

static bool check_vmlinux(const char *path, GError **error)
{
	OWNED(elf_file) *file = elf_file_open(path, error);

	return file && (elf_file_section_of_type(file, SHT_SYMTAB) ||
			error_set(error, ERROR_IO, "it has no symbols"));
}

static bool check(const char *option, const char *path,
		  bool (*usable)(const char *path, GError **error), GError **error)
{
	if (!path || usable(path, error))
		return true;
	g_prefix_error(error, "%s %s: ", option, path);
	return false;
}

bool symbol_options_check(const struct symbol_options *options, GError **error)
{
	if (options->debuginfod && download_obstacle())
		return error_set(error, ERROR_IO, "--debuginfod: %s", download_obstacle());
	for (size_t i = 0; options->debug_dirs && i < options->debug_dirs->len; i++)
		if (!check("--debug-dir", options->debug_dirs->pdata[i], check_directory, error))
			return false;
	return check("--symfs", options->symfs, check_directory, error) &&
	       check("--kallsyms", options->kallsyms, check_kallsyms, error) &&
	       check("--vmlinux", options->vmlinux, check_vmlinux, error);
}
