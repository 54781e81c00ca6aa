#include "support/shop.h"

#include "format/simpleperf.h"
#include "support/builder.h"
#include "support/sandbox.h"

#define KERNEL 0xffffffff81000000
#define MILLISECOND UINT64_C(1000000)
#define START_NS (1000 * MILLISECOND)

enum {
	SHOP = 5000100, /* above every real pid, so that no process's perf map is met */
	FIRST_WORKER,
	SECOND_WORKER,
	STRANGER = 5000200,
	FUNCTION_SIZE = 0x100,
	MAPPING_SIZE = 0x10000,
};

enum place {
	IN_SHOP,
	IN_LIBC,
	IN_LIBZ, /* which has no symbols */
	IN_KERNEL,
};

static const struct {
	const char *path;
	uint64_t start;
} places[] = {
	[IN_SHOP] = { "/no/such/shop", 0x400000 },
	[IN_LIBC] = { "/no/such/libc.so.6", 0x7f0000000000 },
	[IN_LIBZ] = { "/no/such/libz.so.1", 0x7f1000000000 },
	[IN_KERNEL] = { "[kernel.kallsyms]", KERNEL },
};

/* A stack is written root first, as these letters. */
static const struct {
	char letter;
	enum place place;
	const char *symbol;
} functions[] = {
	{ 'm', IN_SHOP, "main" },
	{ 's', IN_SHOP, "serve" },
	{ 'p', IN_SHOP, "parse" },
	{ 'h', IN_SHOP, "hash" },
	{ 'r', IN_SHOP, "rehash" },
	{ 'w', IN_SHOP, "walk" },
	{ 'v', IN_SHOP,
	  "_ZNSt6vectorISt4pairINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEiESaIS7_"
	  "EE9push_backERKS7_" },
	{ 'e', IN_SHOP, "evil\033]0;x\a\xe6\xbc\xa2\xe5\xad\x97" },
	{ 'a', IN_LIBC, "malloc" },
	{ 'i', IN_LIBC, "read" },
	{ 'z', IN_LIBZ, NULL },
	{ 'K', IN_KERNEL, "vfs_read" },
};

struct shop {
	struct builder *builder;
	uint64_t shift; /* of all functions, as after a rebuild */
};

static void shop_fini(struct shop *shop)
{
	builder_free(shop->builder);
}

static uint64_t offset_of(const struct shop *shop, size_t function)
{
	return (function + 1 + shop->shift) * FUNCTION_SIZE;
}

static void embed_symbols(const struct shop *shop)
{
	OWNED(embedded_files) *files = embedded_files_new();

	for (size_t place = 0; place < G_N_ELEMENTS(places); place++) {
		if (place == IN_LIBZ)
			continue;

		struct embedded_file *file =
			embedded_files_add(files, places[place].path,
					   place == IN_KERNEL ? EMBEDDED_KERNEL : EMBEDDED_ELF, 0);

		file->has_offset = place != IN_KERNEL;
		for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
			if (functions[i].place == place)
				embedded_files_add_symbol(
					files, file,
					(struct embedded_symbol){
						offset_of(shop, i) +
							(place == IN_KERNEL ? KERNEL : 0),
						FUNCTION_SIZE, functions[i].symbol });
	}
	embedded_files_encode(files, builder_feature(shop->builder, FEATURE_FILE));
}

static void start_process(const struct shop *shop, uint32_t pid, const char *name)
{
	builder_exec(shop->builder, 1, pid, name);
	for (size_t place = 0; place < IN_KERNEL; place++)
		builder_mmap(shop->builder, 2, pid, places[place].start, MAPPING_SIZE, 0,
			     places[place].path);
}

static void open_shop(const struct shop *shop)
{
	embed_symbols(shop);
	builder_string_feature(shop->builder, FEATURE_OS_RELEASE, "0.0-no-such-kernel");
	builder_mmap(shop->builder, 0, RECORD_UNKNOWN, KERNEL, MAPPING_SIZE, KERNEL,
		     "[kernel.kallsyms]_text");
	start_process(shop, SHOP, "shop");
	start_process(shop, STRANGER, "a\033[2J'\xff;$(x)");
	for (uint32_t tid = FIRST_WORKER; tid <= SECOND_WORKER; tid++) {
		builder_fork(shop->builder, 3, SHOP, tid, SHOP, SHOP);
		builder_comm(shop->builder, 4, SHOP, tid, "worker");
	}
}

static void add_sample(const struct shop *shop, uint64_t time_ns, uint32_t tid, const char *stack)
{
	g_autoptr(GArray) chain = g_array_new(false, false, sizeof(uint64_t));

	for (size_t depth = strlen(stack); depth-- > 0;) {
		size_t i = 0;

		while (functions[i].letter != stack[depth])
			i++;

		uint64_t words[] = { stack[depth] == 'K' ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER,
				     places[functions[i].place].start + offset_of(shop, i) + 0x10 };
		bool new_context = !stack[depth + 1] || stack[depth + 1] == 'K';

		g_array_append_vals(chain, words + !new_context, 1 + new_context);
	}
	shop->builder->cpu = tid % 2;
	builder_sample(shop->builder, time_ns, tid == STRANGER ? STRANGER : SHOP, tid, MILLISECOND,
		       words_of((const uint64_t *)(void *)chain->data, chain->len));
}

static void write_shop(const char *path, bool rebuilt)
{
	static const char *const usual[] = { "msph", "msph", "msph", "msp",   "msp", "mspva",
					     "mspv", "msiK", "msz",  "mswww", "msh" };
	SCOPED(shop) shop = { builder_new(), rebuilt };

	open_shop(&shop);
	for (uint64_t ms = 0; ms <= 1000; ms++) {
		uint64_t time_ns = START_NS + ms * MILLISECOND;

		add_sample(&shop, time_ns, FIRST_WORKER, usual[ms % G_N_ELEMENTS(usual)]);
		if (ms >= 500 && ms < 600)
			add_sample(&shop, time_ns, SECOND_WORKER, "msr");
		else if (ms % 4 == 0)
			add_sample(&shop, time_ns, SECOND_WORKER, usual[ms % G_N_ELEMENTS(usual)]);
		if (rebuilt && ms % 5 == 0)
			add_sample(&shop, time_ns, FIRST_WORKER, "msp");
		if (ms % 50 == 0)
			add_sample(&shop, time_ns, STRANGER, "me");
	}
	builder_record(shop.builder,
		       &(struct record_body){ .type = PERF_RECORD_LOST,
					      .origin = builder_origin(shop.builder,
								       START_NS + 900 * MILLISECOND,
								       SHOP, SHOP),
					      .lost = { .count = 3 } });
	builder_save(shop.builder, path);
}

static void add_software_event(const struct shop *shop, const char *name, uint64_t config)
{
	struct attr *attr = builder_attr_at(shop->builder, builder_event(shop->builder, name, 0));

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = config;
	attr->sample_period = 1;
}

static void add_switch(const struct shop *shop, uint64_t time_ns, uint16_t misc)
{
	builder_record(shop->builder,
		       &(struct record_body){ .type = PERF_RECORD_SWITCH,
					      .misc = misc,
					      .origin = builder_origin(shop->builder, time_ns, SHOP,
								       FIRST_WORKER) });
}

static void write_waits(void)
{
	SCOPED(shop) shop = { builder_new(), 0 };

	add_software_event(&shop, "cpu-clock", PERF_COUNT_SW_CPU_CLOCK);
	add_software_event(&shop, "context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES);
	open_shop(&shop);
	for (uint64_t ms = 0; ms <= 600; ms++)
		if (ms < 200 || ms > 500)
			add_sample(&shop, START_NS + ms * MILLISECOND, FIRST_WORKER,
				   ms % 3 ? "msph" : "msp");
	shop.builder->attr = 1;
	add_sample(&shop, START_NS + 200 * MILLISECOND - 1, FIRST_WORKER, "msiK");
	add_switch(&shop, START_NS + 200 * MILLISECOND, PERF_RECORD_MISC_SWITCH_OUT);
	add_switch(&shop, START_NS + 500 * MILLISECOND, 0);
	builder_save(shop.builder, "waits.data");
}

static void write_bare(const char *path, int sample_count)
{
	SCOPED(shop) shop = { builder_new(), 0 };

	builder_attr(shop.builder, "cycles",
		     (struct attr){ .sample_period = 1000,
				    .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID });
	open_shop(&shop);
	for (int i = 0; i < sample_count; i++)
		add_sample(&shop, 0, SHOP, i % 3 ? "h" : "p");
	builder_save(shop.builder, path);
}

int shop_enter(void **state)
{
	sandbox_enter(state);
	write_shop("shop.data", false);
	write_shop("rebuilt.data", true);
	write_waits();
	write_bare("untimed.data", 9);
	write_bare("empty.data", 0);
	return 0;
}
