/* The files that no output may replace. */
#include "base/destination.h"

#include "base/file.h"

#include <elf.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not through base/file, which would take it for an input from now on. */
static bool is_elf(const char *path)
{
	FILE *file = fopen(path, "re");
	char magic[SELFMAG];
	bool found = file && fread(magic, sizeof magic, 1, file) == 1 &&
		     memcmp(magic, ELFMAG, sizeof magic) == 0;

	if (file)
		fclose(file);
	return found;
}

/* A file without any write bit is protected from root too. */
static bool has_write_bit(const struct stat *status)
{
	return status->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH);
}

static bool can_rename_any_file(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);
	struct stat status;

	return eaccess(directory, W_OK) == 0 && stat(directory, &status) == 0 &&
	       !(status.st_mode & S_ISVTX);
}

static bool is_writable(const char *path, const struct stat *status, enum output_flags flags)
{
	if (!has_write_bit(status))
		return false;
	if (!(flags & OUTPUT_RECORDING) || status->st_uid == geteuid() || geteuid() == 0)
		return eaccess(path, W_OK) == 0;

	/* Another user's file cannot be made private, so it has to make way. */
	return can_rename_any_file(path);
}

static bool is_name_taken(const char *path, const char *suffix)
{
	g_autofree char *name = g_strconcat(path, suffix, NULL);
	struct stat status;

	return lstat(name, &status) == 0 && (S_ISDIR(status.st_mode) || !has_write_bit(&status) ||
					     (S_ISREG(status.st_mode) && is_elf(name)));
}

const char *output_refusal(const char *path, enum output_flags flags)
{
	g_autofree char *target = g_strdup(path);
	struct stat status;

	if (flags & OUTPUT_RECORDING && is_name_taken(path, PART_SUFFIX))
		return "it may need the ending " PART_SUFFIX ", but a protected file has that name";
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	if (file_is_input(path))
		return OUTPUT_IS_INPUT;
	if (file_follow_links(&target) >= 0)
		return NULL;
	if (is_elf(target))
		return "this is a program or a library; write to another file";
	if (!is_writable(target, &status, flags))
		return "this file is write-protected";
	if (flags & OUTPUT_RECORDING && status.st_size && is_name_taken(target, OLD_SUFFIX))
		return "it would get the ending " OLD_SUFFIX ", but a protected file has that name";
	if (flags & OUTPUT_RECORDING && status.st_size && is_name_taken(target, OLDER_SUFFIX))
		return "it may need the ending " OLDER_SUFFIX
		       ", but a protected file has that name";
	return NULL;
}
