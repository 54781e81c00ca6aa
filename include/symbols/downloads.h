/* The debuginfod servers of this process. Each failure takes minutes, so the first ends the asking.
 */
#pragma once

/* Their addresses, without passwords; NULL unless asking has ended. The caller frees it. */
char *downloads_silent_servers(void);

void downloads_try_again(void);
