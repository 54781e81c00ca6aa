#include "symbols/search/candidate.h"

bool candidate_is_absent(struct binary *binary, const char *path)
{
	bool absent = path_is_absent(path);

	if (absent)
		log_attempt(binary, path, VERDICT_ABSENT, "", NULL);
	return absent;
}

struct elf_file *candidate_open(struct binary *binary, const char *path)
{
	if (candidate_is_absent(binary, path))
		return NULL;

	g_autoptr(GError) error = NULL;
	struct elf_file *file = elf_file_open(path, &error);

	if (!file)
		log_failure(binary, path, error);
	return file;
}

bool candidate_refuse(struct binary *binary, const struct elf_file *file, const char *reason)
{
	log_attempt(binary, file->path, VERDICT_REFUSED, reason, &file->build_id);
	return false;
}

bool candidate_has_id(struct binary *binary, const struct elf_file *file, const struct build_id *id)
{
	return build_ids_match(&file->build_id, id) ||
	       candidate_refuse(binary, file,
				file->build_id.size ? "its build ID differs"
						    : "it has no build ID");
}

char *candidate_download(struct binary *binary, enum download_kind kind, const struct build_id *id)
{
	if (!binary->store->options.debuginfod || !id->size)
		return NULL;

	g_autoptr(GError) error = NULL;
	char *path = download(kind, id, binary->store->progress, &error);

	if (!path)
		log_attempt(binary,
			    kind == DOWNLOAD_EXECUTABLE ? "debuginfod:executable"
							: "debuginfod:debuginfo",
			    VERDICT_ABSENT, error->message, NULL);
	return path;
}
