#include "unwind/go_runtime.h"

#include "symbols/origin.h"

static const struct {
	const char *name;
	enum row_kind kind;
} functions[] = {
	{ "runtime.goexit", ROW_BEGINS_STACK },
	{ "runtime.mcall", ROW_BEGINS_STACK },
	{ "runtime.mstart", ROW_BEGINS_STACK },
	{ "runtime.rt0_go", ROW_BEGINS_STACK },
	{ "runtime.asmcgocall", ROW_SWITCHES_STACK },
	{ "runtime.morestack", ROW_SWITCHES_STACK },
	{ "runtime.nanotime1", ROW_SWITCHES_STACK },
	{ "runtime.systemstack", ROW_SWITCHES_STACK },
	{ "runtime.walltime", ROW_SWITCHES_STACK },
	{ "time.now", ROW_SWITCHES_STACK },
	{ "runtime.cgocallback", ROW_SWITCHES_STACK },
};

enum row_kind go_runtime_kind(struct binary *binary, uint64_t offset)
{
	uint64_t address;
	const char *name = binary_is_go(binary) && binary_address_of(binary, offset, &address)
				   ? binary_function_at(binary, address).name
				   : NULL;

	for (size_t i = 0; name && i < G_N_ELEMENTS(functions); i++) {
		size_t length = strlen(functions[i].name);

		if (strncmp(name, functions[i].name, length) == 0 &&
		    (!name[length] || strcmp(name + length, ".abi0") == 0))
			return functions[i].kind;
	}
	return ROW_NONE;
}
