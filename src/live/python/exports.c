#include "live/python/exports.h"

#include <elf.h>
#include <glib.h>
#include <string.h>

enum {
	MOST_SEGMENTS = 64,
	MOST_DYNAMIC_ENTRIES = 512,
	LONGEST_HASH_CHAIN = 256,
	LONGEST_NAME = 32,
};

/* Run-time addresses. */
struct dynamic_tables {
	uint64_t bias, dynamic, symbols, strings, hashes;
};

static void read_segments(struct target_memory *memory, uint64_t image,
			  struct dynamic_tables *tables)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	target_read(memory, image, &header, sizeof header);
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return;
	for (size_t i = 0; i < MIN(header.e_phnum, MOST_SEGMENTS); i++) {
		target_read(memory, image + header.e_phoff + i * sizeof segment, &segment,
			    sizeof segment);
		if (segment.p_type == PT_LOAD && !segment.p_offset)
			tables->bias = image - segment.p_vaddr;
		if (segment.p_type == PT_DYNAMIC)
			tables->dynamic = tables->bias + segment.p_vaddr;
	}
}

static void read_dynamic(struct target_memory *memory, uint64_t image,
			 struct dynamic_tables *tables)
{
	Elf64_Dyn entry = { .d_tag = DT_NEEDED };

	for (size_t i = 0; i < MOST_DYNAMIC_ENTRIES && entry.d_tag != DT_NULL; i++) {
		target_read(memory, tables->dynamic + i * sizeof entry, &entry, sizeof entry);

		/* glibc relocates these in place, and musl does not. */
		uint64_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < image ? tables->bias : 0);

		if (entry.d_tag == DT_SYMTAB)
			tables->symbols = address;
		else if (entry.d_tag == DT_STRTAB)
			tables->strings = address;
		else if (entry.d_tag == DT_GNU_HASH)
			tables->hashes = address;
	}
}

static uint64_t address_if_named(struct target_memory *memory, const struct dynamic_tables *tables,
				 uint32_t index, const char *name)
{
	Elf64_Sym symbol;
	char found[LONGEST_NAME];

	target_read(memory, tables->symbols + index * sizeof symbol, &symbol, sizeof symbol);
	target_read(memory, tables->strings + symbol.st_name, found, sizeof found);
	return symbol.st_shndx != SHN_UNDEF && strncmp(found, name, sizeof found) == 0
		       ? tables->bias + symbol.st_value
		       : 0;
}

/* The table has a head, a filter, the buckets, and then a hash for each symbol from the first on.
 */
static uint64_t look_up(struct target_memory *memory, const struct dynamic_tables *tables,
			const char *name)
{
	struct {
		uint32_t bucket_count, first_symbol, filter_words, filter_shift;
	} head;
	uint32_t hash = g_str_hash(name); /* which is the GNU hash too */

	target_read(memory, tables->hashes, &head, sizeof head);

	uint64_t buckets = tables->hashes + sizeof head + head.filter_words * sizeof(uint64_t);
	uint64_t chains = buckets + head.bucket_count * sizeof hash;
	uint32_t first =
		head.bucket_count
			? target_u32(memory, buckets + hash % head.bucket_count * sizeof hash)
			: 0;

	for (uint32_t index = first; first && index - first < LONGEST_HASH_CHAIN; index++) {
		uint32_t listed =
			target_u32(memory, chains + (index - head.first_symbol) * sizeof hash);
		uint64_t address = (listed | 1) == (hash | 1)
					   ? address_if_named(memory, tables, index, name)
					   : 0;

		if (address || listed & 1)
			return address;
	}
	return 0;
}

uint64_t exports_find(struct target_memory *memory, uint64_t image, const char *name)
{
	struct dynamic_tables tables = { 0 };

	read_segments(memory, image, &tables);
	if (tables.dynamic)
		read_dynamic(memory, image, &tables);

	uint64_t address = tables.hashes ? look_up(memory, &tables, name) : 0;

	memory->failed = false;
	return address;
}
