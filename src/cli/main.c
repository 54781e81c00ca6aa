#include "base/fatal.h"

int main(void)
{
	fatal_install();
	return 0;
}
