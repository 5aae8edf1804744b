// An NVRTC whose images are text: its version and the first option, which names the architecture.
// That of an empty source is the comment with which real PTX starts.
//
// MAJOR, MINOR, PATCH: its version.  ARCHITECTURES: a list.  STATUS: what nvrtcVersion returns.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef STATUS
#define STATUS 0
#endif

#ifndef PATCH
#define PATCH 0
#endif

enum { ROOM = 100 };
static const int architectures[] = {ARCHITECTURES};

const char *nvrtcGetErrorString(int code) { return "NVRTC_ERROR_OF_THE_MOCK"; }
int nvrtcVersion(int *major, int *minor) { *major = MAJOR; *minor = MINOR; return STATUS; }
int nvrtcGetNumSupportedArchs(int *count) { *count = sizeof architectures / sizeof(int); return 0; }
int nvrtcGetSupportedArchs(int *list) { memcpy(list, architectures, sizeof architectures); return 0; }

int nvrtcCreateProgram(char **program, char *source, char *name, int count, char **headers, char **names) {
    *program = calloc(ROOM, 1);
    if (!*source) sprintf(*program, "// V%d.%d.%d", MAJOR, MINOR, PATCH);
    return 0;
}
int nvrtcDestroyProgram(char **program) { free(*program); return 0; }
int nvrtcCompileProgram(char *program, int count, char **options) {
    if (!*program) snprintf(program, ROOM, "%d.%d %s", MAJOR, MINOR, options[0]);
    return 0;
}
int nvrtcGetCUBINSize(char *program, size_t *bytes) { *bytes = ROOM + 10; return 0; }
int nvrtcGetCUBIN(char *program, char *image) { sprintf(image, "cubin %s", program); return 0; }
int nvrtcGetPTXSize(char *program, size_t *bytes) { *bytes = ROOM + 10; return 0; }
int nvrtcGetPTX(char *program, char *image) { sprintf(image, "PTX %s", program); return 0; }
