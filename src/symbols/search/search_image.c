#include "symbols/search/search.h"

#include "symbols/files/apk.h"
#include "symbols/held_files.h"
#include "symbols/kernel/kernel.h"
#include "symbols/search/candidate.h"
#include "symbols/search/evidence.h"
#include "symbols/search/host.h"
#include "symbols/search/places.h"
#include "symbols/search/running.h"

#include <unistd.h>

#define ARCHIVE_SUFFIX ".apk"
#define ARCHIVE_SEPARATOR "!/"

/* Where a file's path came from. */
enum image_origin {
	FROM_HOST,
	FROM_USER, /* named in an option */
};

struct image {
	struct elf_file *file;
	struct file_facts facts;
	uint64_t base; /* of the file, in what was mapped */
	enum image_origin origin;
};

static void image_fini(struct image *image)
{
	g_clear_pointer(&image->file, elf_file_free);
}

/* The file that must be opened for a path such as "app.apk!/lib/x.so". */
static char *outer_path(const char *path)
{
	const char *archive = strstr(path, ARCHIVE_SUFFIX ARCHIVE_SEPARATOR);

	return archive ? g_strndup(path, (size_t)(archive - path) + strlen(ARCHIVE_SUFFIX))
		       : g_strdup(path);
}

/* Offsets count from the entry where the path names one, and else from the archive's start. */
static bool open_image(struct image *image, const struct object *object, const char *path,
		       const char *outer, GError **error)
{
	g_autoptr(GBytes) contents = contents_read(outer, &image->facts, error);

	if (!contents)
		return false;
	if (!g_str_has_suffix(outer, ARCHIVE_SUFFIX)) {
		image->file = elf_file_new(path, contents, error);
		return image->file;
	}

	struct bytes archive = contents_bytes(contents);
	const char *name =
		path[strlen(outer)] ? path + strlen(outer) + strlen(ARCHIVE_SEPARATOR) : NULL;
	struct bytes entry = apk_find_entry(archive, name, object->pgoff);

	if (!entry.size)
		return error_set(error, ERROR_IO, "the archive has no such uncompressed entry");

	size_t offset = (size_t)(entry.data - archive.data);
	g_autoptr(GBytes) inner = g_bytes_new_from_bytes(contents, offset, entry.size);

	image->base = name ? 0 : offset;
	image->file = elf_file_new(outer, inner, error);
	return image->file;
}

/* --symfs can lead to the very file at the recorded path. Of a copy, inode and time say nothing. */
static bool has_original_facts(const struct binary *binary, const struct image *image)
{
	struct file_facts at_path;

	return image->origin != FROM_USER || (host_is_recorded(binary_recording(binary)) &&
					      contents_facts(binary->object->path, &at_path) &&
					      is_same_inode(&at_path, &image->facts));
}

static char *refusal_without_id(const struct binary *binary, const struct image *image)
{
	const struct object *object = binary->object;
	char *other_host =
		image->origin == FROM_USER ? NULL : host_refusal(binary_recording(binary));

	if (other_host)
		return other_host;

	const char *refusal =
		has_original_facts(binary, image)
			? file_refusal(binary->symbolizer->model, object, &image->facts)
			: NULL;
	bool same_inode =
		object->inode_generation && image->facts.has_generation &&
		match_inode(binary_recording(binary), object, &image->facts) == INODE_SAME;

	if (!refusal && binary->overwritten)
		refusal = "it was overwritten while it was open";
	if (!refusal && !same_inode && !object_in_kernel(object) && object->executable &&
	    !layout_fits_mapping(image->file, image->base, object))
		refusal = "its code is not where the mapping has it";
	return refusal ? g_strconcat("no build ID, and ", refusal, NULL) : NULL;
}

static bool may_use(struct binary *binary, const struct image *image)
{
	if (binary->wanted.size)
		return candidate_has_id(binary, image->file, &binary->wanted);

	g_autofree char *refusal = refusal_without_id(binary, image);

	return !refusal || candidate_refuse(binary, image->file, refusal);
}

static bool lay_out(struct binary *binary, const struct image *image)
{
	if (binary->object->kind == OBJECT_KERNEL)
		return kernel_lay_out(binary, image->file);
	if (binary->object->kind == OBJECT_MODULE)
		layout_add_module(binary->layout, image->file);
	else if (elf_file_has_code(image->file))
		layout_add_file(binary->layout, image->file, image->base);
	return binary->layout->len || candidate_refuse(binary, image->file, "it holds no code");
}

static bool use_image(struct binary *binary, struct image *image)
{
	if (!may_use(binary, image) || !lay_out(binary, image))
		return false;

	enum trust trust = image->origin == FROM_USER ? TRUST_VOUCHED : TRUST_UNVERIFIED;

	binary->image = g_steal_pointer(&image->file);
	log_used(binary, binary->image->path, "the mapped file",
		 binary->wanted.size ? TRUST_VERIFIED : trust, &binary->image->build_id);
	binary_watch(binary, binary->image->path);
	return true;
}

static bool try_path(struct binary *binary, const char *path, enum image_origin origin)
{
	SCOPED(image) image = { .origin = origin };
	g_autoptr(GError) error = NULL;
	g_autofree char *outer = outer_path(path);

	if (candidate_is_absent(binary, outer))
		return false;
	if (!open_image(&image, binary->object, path, outer, &error)) {
		log_failure(binary, outer, error);
		return false;
	}
	if (binary->store->options.held_files)
		held_files_restore_facts(binary->store->options.held_files, &image.facts);
	if (!use_image(binary, &image))
		return false;
	if (binary->object->kind == OBJECT_FILE && binary->watched &&
	    !g_str_has_suffix(outer, ARCHIVE_SUFFIX))
		binary_allow_closing(binary);
	return true;
}

/* 32-bit processes get another image under the same name, and at a 32-bit address. */
static const char *vdso_refusal(const struct binary *binary, const struct elf_file *file)
{
	const struct object *object = binary->object;
	size_t size = g_bytes_get_size(file->contents);

	if ((object->start > UINT32_MAX) != (elf_file_word_size(file) == 8))
		return "no build ID, and the process had another word size";
	if (!binary_recording(binary)->os_release &&
	    (object->length < size || object->length - size >= (uint64_t)getpagesize()))
		return "no build ID, and the mapping has another size";
	return NULL;
}

static bool try_own_vdso(struct binary *binary)
{
	g_autoptr(GBytes) contents = host_vdso();
	SCOPED(image) image = { 0 };

	if (contents)
		image.file = elf_file_new("this machine's vDSO", contents, NULL);
	if (!image.file)
		return false;

	const char *refusal =
		binary->object->build_id.size ? NULL : vdso_refusal(binary, image.file);

	return refusal ? candidate_refuse(binary, image.file, refusal) : use_image(binary, &image);
}

static bool try_each(struct binary *binary, GPtrArray *paths, enum image_origin origin)
{
	g_autoptr(GPtrArray) owned = paths;

	for (size_t i = 0; i < owned->len; i++)
		if (try_path(binary, owned->pdata[i], origin))
			return true;
	return false;
}

void search_image(struct binary *binary)
{
	const struct symbol_options *options = &binary->store->options;
	const struct object *object = binary->object;

	binary_need_identity(binary);
	if (object->kind == OBJECT_KERNEL && !object->guest && options->vmlinux &&
	    try_path(binary, options->vmlinux, FROM_USER))
		return;
	if (object->kind == OBJECT_VDSO && try_own_vdso(binary))
		return;
	if (try_each(binary,
		     places_of_image(options, object, &binary->wanted,
				     binary_recording(binary)->os_release),
		     options->symfs && !object->guest ? FROM_USER : FROM_HOST) ||
	    try_each(binary, running_paths_of(binary->symbolizer->model, object), FROM_HOST) ||
	    (options->held_files &&
	     try_each(binary, held_files_find(options->held_files, object->path), FROM_HOST)))
		return;

	/* A server's kernel executable is the compressed boot image; its debug file is vmlinux. */
	g_autofree char *downloaded =
		object_in_kernel(object)
			? NULL
			: candidate_download(binary, DOWNLOAD_EXECUTABLE, &binary->wanted);

	if (downloaded)
		try_path(binary, downloaded, FROM_HOST);
}
