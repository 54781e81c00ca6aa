/* Decides which build ID a file must have, where the build-ID table is not enough. */
#include "symbols/elf/elf_file.h"
#include "symbols/search/evidence.h"
#include "symbols/search/host.h"
#include "symbols/search/places.h"
#include "symbols/search/running.h"
#include "symbols/state.h"

/* Empty if the file cannot be read. */
static struct build_id id_of_file(const char *path)
{
	OWNED(elf_file) *file = elf_file_open(path, NULL);

	return file ? file->build_id : (struct build_id){ 0 };
}

static bool is_mapped_file(const struct binary *binary, const char *path)
{
	struct file_facts facts;

	return contents_facts(path, &facts) &&
	       match_inode(binary_recording(binary), binary->object, &facts) == INODE_SAME &&
	       !file_refusal(binary->symbolizer->model, binary->object, &facts);
}

/* A process that still runs has the file itself, whatever perf found at its path. */
static bool ask_running_process(struct binary *binary)
{
	g_autoptr(GPtrArray) paths = running_paths_of(binary->symbolizer->model, binary->object);

	for (size_t i = 0; i < paths->len; i++) {
		if (is_mapped_file(binary, paths->pdata[i])) {
			binary->wanted = id_of_file(paths->pdata[i]);
			return true;
		}
	}
	return false;
}

static void check_listed_id(struct binary *binary, const struct file_facts *at_path)
{
	struct build_id found = id_of_file(binary->object->path);
	const char *refusal = listed_id_refusal(binary->symbolizer->model, binary->object, at_path,
						build_ids_match(&found, &binary->wanted));

	if (!refusal)
		return;
	log_note(binary, "the recorded build ID is not used: %s", refusal);
	binary->wanted = (struct build_id){ 0 };
}

static bool has_other_file_of_same_size(const struct model *model, const struct object *object)
{
	const GArray *files = model_files_at_path(model, object);

	for (guint i = 0; i < files->len; i++) {
		const struct object *other = model_object(model, g_array_index(files, uint32_t, i));

		if (other->inode != object->inode && other->pgoff == object->pgoff &&
		    other->length == object->length)
			return true;
	}
	return false;
}

static bool has_code_of_mapped_size(const struct binary *binary, const struct build_id *id)
{
	g_autoptr(GPtrArray) places =
		places_of_image(&binary->store->options, binary->object, id, NULL);

	for (size_t i = 0; i < places->len; i++) {
		OWNED(elf_file) *file = elf_file_open(places->pdata[i], NULL);

		if (file && build_ids_match(&file->build_id, id)) {
			g_autoptr(GArray) layout = layout_new();

			layout_add_matching_segment(layout, file, binary->object);
			return layout->len;
		}
	}
	return false;
}

/*
 * Containers can have different files at one path, and the table lists only some. The size of the
 * code may identify the right one.
 */
static void choose_by_size(struct binary *binary)
{
	const struct model *model = binary->symbolizer->model;
	const GArray *ids = model_ids_at_path(model, binary->object);
	const struct build_id *chosen = NULL;

	if (!ids->len || has_other_file_of_same_size(model, binary->object))
		return;
	for (guint i = 0; i < ids->len; i++) {
		const struct build_id *id = &g_array_index(ids, struct build_id, i);

		if ((chosen && build_ids_match(chosen, id)) || !has_code_of_mapped_size(binary, id))
			continue;
		if (chosen)
			return;
		chosen = id;
	}
	if (chosen)
		binary->wanted = *chosen;
}

void binary_need_identity(struct binary *binary)
{
	const struct object *object = binary->object;
	struct file_facts facts;

	if (!binary_start_stage(binary, STAGE_IDENTITY))
		return;
	binary->wanted = object->build_id;
	if (object->kind != OBJECT_FILE || !object->inode ||
	    (object->build_id.size && !object->id_by_path))
		return;

	bool present = contents_facts(object->path, &facts);

	if ((present && match_inode(binary_recording(binary), object, &facts) == INODE_SAME &&
	     !object->deleted) ||
	    ask_running_process(binary))
		return;
	if (!binary->wanted.size && object->shares_path && !object->deleted)
		choose_by_size(binary);
	if (binary->wanted.size)
		check_listed_id(binary, present ? &facts : NULL);
}

bool symbolizer_may_distrust_id(const struct symbolizer *symbolizer, uint32_t id)
{
	const struct object *object = model_object(symbolizer->model, id);

	return object->kind == OBJECT_FILE && object->id_by_path && object->inode &&
	       (object->shares_path || host_is_recorded(symbolizer->model->recording));
}
