#include "base/fatal.h"
#include "base/file.h"
#include "cli/cli.h"

int main(int argc, char **argv)
{
	file_reserve_standard_descriptors();
	fatal_install();
	memory_prepare_heap();
	return cli_main(argc, argv);
}
