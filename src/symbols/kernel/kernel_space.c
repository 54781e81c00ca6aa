#include "symbols/kernel_space.h"

#include "model/kernel_maps.h"
#include "symbols/kernel/module.h"
#include "symbols/search/host.h"

/* It is the same boot if this many modules kept their address for each one that moved. */
enum {
	STAYED_PER_MOVED = 8
};

static bool is_host_module(const struct object *object)
{
	return object->kind == OBJECT_MODULE && !object->guest;
}

/* Without KASLR every boot has the kernel at one address, but not its modules. */
static bool is_of_recorded_boot(const struct model *model, const struct boot_symbols *boot)
{
	size_t stayed = 0, moved = 0;

	for (uint32_t id = 0; id < model->objects->len; id++) {
		const struct object *object = model_object(model, id);

		if (!is_host_module(object))
			continue;
		if (module_is_listed_in_place(model->recording, object, boot))
			stayed++;
		else if (kallsyms_module(boot->kallsyms, object->name))
			moved++;
	}
	return !boot->shift && moved * STAYED_PER_MOVED <= stayed &&
	       (!boot->live || host_booted_before(model->recording));
}

/* The mapping of a loaded module can be too long. An unloaded module really used its range. */
static bool is_vacant(const struct model *model, const struct boot_symbols *boot, const char *name,
		      uint64_t start, uint64_t end)
{
	for (uint32_t id = 0; id < model->objects->len; id++) {
		const struct object *object = model_object(model, id);

		if (is_host_module(object) && object->start < end &&
		    start < object->start + object->length &&
		    (strcmp(object->name, name) == 0 ||
		     !module_is_listed_in_place(model->recording, object, boot)))
			return false;
	}
	return true;
}

/* These group code that comes and goes, and that KSYMBOL records announce. */
static bool is_generated_code(const char *name)
{
	return strcmp(name, "[bpf]") == 0 || g_str_has_prefix(name, "[__builtin__");
}

static bool add_if_unrecorded(struct model *model, const struct boot_symbols *boot,
			      const char *name)
{
	struct kallsyms_module *listed = kallsyms_module(boot->kallsyms, name);
	const struct symbol_entry *last =
		listed ? symbol_table_find(listed->symbols, listed->last_code) : NULL;

	if (!last || is_generated_code(name))
		return false;

	uint64_t start = page_of(listed->first_code);

	if (!is_vacant(model, boot, name, start, last->end))
		return false;
	listed->unrecorded = true;
	model_add_module(model, name, start, last->end - start);
	return true;
}

static const struct boot_symbols *host_boot_symbols(struct symbolizer *symbolizer)
{
	if (symbolizer->kernel == NO_ID)
		return NULL;

	struct binary *kernel = symbolizer_lock_binary(symbolizer, symbolizer->kernel);
	const struct boot_symbols *boot = boot_symbols_of(kernel);

	binary_unlock(kernel);
	return boot;
}

bool kernel_space_add_late_modules(struct symbolizer *symbolizer, struct model *model)
{
	const struct boot_symbols *boot = host_boot_symbols(symbolizer);

	if (!boot || !is_of_recorded_boot(model, boot))
		return false;

	g_autoptr(GList) names =
		g_list_sort(g_hash_table_get_keys(boot->kallsyms->modules), (GCompareFunc)strcmp);
	bool added = false;

	/* The kernel's lock keeps out the thread that prepares it, which reads the model. */
	struct binary *kernel = symbolizer_lock_binary(symbolizer, symbolizer->kernel);

	for (const GList *name = names; name; name = name->next)
		added |= add_if_unrecorded(model, boot, name->data);
	symbolizer_add_objects(symbolizer);
	binary_unlock(kernel);
	return added;
}

struct kernel_symbol kernel_space_find(struct symbolizer *symbolizer, uint64_t address,
				       uint64_t moment)
{
	const struct mapping *mapping =
		model_find_region(symbolizer->model, KERNEL_SPACE, address, moment).mapping;

	if (!mapping)
		return (struct kernel_symbol){ 0 };

	uint64_t offset = mapping_offset(mapping, address);
	struct symbol symbol = symbolizer_find_variable(symbolizer, mapping->object, offset);

	return (struct kernel_symbol){ mapping->object, symbol,
				       offset - MIN(offset, symbol.start) };
}

static const char *name_address(void *symbolizer, uint64_t address, uint64_t *distance)
{
	struct kernel_symbol found = kernel_space_find(symbolizer, address, UINT64_MAX);

	*distance = found.distance;
	return found.symbol.name;
}

struct address_namer kernel_space_namer(struct symbolizer *symbolizer)
{
	return (struct address_namer){ name_address, symbolizer };
}

const char *kernel_space_kallsyms_refusal(struct symbolizer *symbolizer)
{
	const char *given = symbolizer->store->options.kallsyms;

	if (!given || symbolizer->kernel == NO_ID)
		return NULL;

	struct binary *kernel = symbolizer_lock_binary(symbolizer, symbolizer->kernel);

	boot_symbols_of(kernel);

	const char *reason = log_refusal_of(kernel, given);

	binary_unlock(kernel);
	return reason;
}
