#include "symbols/script.h"

#include "format/script_frames.h"
#include "model/scripts.h"

void script_use(struct binary *binary)
{
	binary->log.has_symbols = true;
	log_used(binary, "the recording's list of functions", "symbols", TRUST_VERIFIED, NULL);
}

struct symbol script_symbol_at(const struct binary *binary, uint64_t offset)
{
	const struct script_function *function =
		model_script_function(binary->symbolizer->model, offset);

	if (!function)
		return (struct symbol){ 0 };
	return (struct symbol){ .name = function->name,
				.start = offset - offset % SCRIPT_LINE_LIMIT + function->first_line,
				.address = function->first_line };
}

void script_find_lines(const struct binary *binary, const uint64_t *offsets, size_t count,
		       source_fn *found, void *context)
{
	for (size_t i = 0; i < count; i++)
		found(context, i,
		      &(struct source_frame){ .file = binary->object->path,
					      .line = (uint32_t)(offsets[i] % SCRIPT_LINE_LIMIT) },
		      1);
}
