#include "base/fatal.h"
#include "cli/cli.h"

int main(int argc, char **argv)
{
	fatal_install();
	memory_prepare_heap();
	return cli_main(argc, argv);
}
