#include "symbols/search.h"

#include "symbols/apk.h"
#include "symbols/candidate.h"
#include "symbols/host.h"
#include "symbols/kernel.h"
#include "symbols/places.h"

#include <unistd.h>

#define ARCHIVE_SUFFIX ".apk"
#define ARCHIVE_SEPARATOR "!/"

struct image {
	struct elf_file *file;
	struct file_facts facts;
	uint64_t base; /* of the file, in what was mapped */
	bool vouched;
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

static char *objection_without_id(const struct binary *binary, const struct image *image)
{
	const struct object *object = binary->object;
	char *objection = host_file_objection(binary_recording(binary), object, &image->facts);
	bool same_inode = object->inode_generation && image->facts.has_generation;

	if (!objection && !same_inode && !object_in_kernel(object) && object->executable &&
	    !layout_fits_mapping(image->file, image->base, object))
		return g_strdup("no build ID, and its code is not where the mapping has it");
	return objection;
}

static bool may_use(struct binary *binary, const struct image *image)
{
	if (binary->object->build_id.size)
		return candidate_has_id(binary, image->file, &binary->object->build_id);

	g_autofree char *objection = image->vouched ? NULL : objection_without_id(binary, image);

	return !objection || candidate_refuse(binary, image->file, objection);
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

static bool adopt(struct binary *binary, struct image *image)
{
	if (!may_use(binary, image) || !lay_out(binary, image))
		return false;

	enum trust trust = image->vouched ? TRUST_VOUCHED : TRUST_UNVERIFIED;

	binary->image = g_steal_pointer(&image->file);
	log_used(binary, binary->image->path, "the mapped file",
		 binary->object->build_id.size ? TRUST_VERIFIED : trust, &binary->image->build_id);
	return true;
}

static bool try_path(struct binary *binary, const char *path, bool vouched)
{
	SCOPED(image) image = { .vouched = vouched };
	g_autoptr(GError) error = NULL;
	g_autofree char *outer = outer_path(path);

	if (open_image(&image, binary->object, path, outer, &error))
		return adopt(binary, &image);
	log_failure(binary, outer, error);
	return false;
}

/* 32-bit processes get another image under the same name, and at a 32-bit address. */
static const char *vdso_objection(const struct binary *binary, const struct elf_file *file)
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

	const char *objection =
		binary->object->build_id.size ? NULL : vdso_objection(binary, image.file);

	return objection ? candidate_refuse(binary, image.file, objection) : adopt(binary, &image);
}

void search_image(struct binary *binary)
{
	const struct symbol_options *options = &binary->symbolizer->options;
	const struct object *object = binary->object;

	if (object->kind == OBJECT_KERNEL && !object->guest && options->vmlinux &&
	    try_path(binary, options->vmlinux, true))
		return;
	if (object->kind == OBJECT_VDSO && try_own_vdso(binary))
		return;

	g_autoptr(GPtrArray) places =
		places_of_image(options, object, binary_recording(binary)->os_release);

	for (size_t i = 0; i < places->len; i++)
		if (try_path(binary, places->pdata[i], options->symfs && !object->guest))
			return;

	/* A server's kernel executable is the compressed boot image; its debug file is vmlinux. */
	g_autofree char *downloaded =
		object_in_kernel(object)
			? NULL
			: candidate_download(binary, DOWNLOAD_EXECUTABLE, &object->build_id);

	if (downloaded)
		try_path(binary, downloaded, false);
}
