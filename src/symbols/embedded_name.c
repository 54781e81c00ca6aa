#include "symbols/embedded_name.h"

#include "model/files.h"
#include "symbols/search_log.h"

#include <inttypes.h>

char *embedded_path_of(const struct object *object)
{
	switch (object->kind) {
	case OBJECT_FILE:
	case OBJECT_VDSO:
	case OBJECT_MODULE:
		return g_strdup(object->path);
	case OBJECT_KERNEL:
		return g_strdup(object->name);
	case OBJECT_MEMORY:
	case OBJECT_JITDUMP:
		return object->executable ? g_strdup_printf(EMBEDDED_MAP_PATH, object->pid) : NULL;
	default:
		return NULL;
	}
}

char *embedded_unique_name_of(const struct model *model, const struct object *object)
{
	g_autofree char *path = embedded_path_of(object);

	if (!path)
		return NULL;
	if (object_is_of_jit(object))
		return g_strdup_printf("%s\n%" PRIu64, path,
				       model_process(model, object->space).began);
	if (object_in_kernel(object))
		return g_strdup_printf("%s\n%" PRIx64, path, object->start);
	if (object_is_low_vdso(object) && !object->build_id.size)
		return g_strconcat(path, "\n32", NULL);
	if (object->build_id.size && !object->id_by_path)
		return g_strdup_printf("%s\n%s", path, build_id_text(&object->build_id).text);
	return g_strdup_printf("%s\n%" PRIu64 " %" PRIu64 " %" PRIu64, path, object->device,
			       object->inode, object->inode_generation);
}

char *embedded_path_in(const char *name)
{
	return g_strndup(name, strcspn(name, "\n"));
}
