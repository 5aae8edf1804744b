// To be preloaded. Linux's first cache of each processor seems to be of a fourth level.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

int open64(const char *path, int flags, int mode) {
    if (strstr(path, "/cache/index0/level")) path = getenv("LEVEL_FILE");
    return ((__typeof__(&open64))dlsym(RTLD_NEXT, "open64"))(path, flags, mode);
}
