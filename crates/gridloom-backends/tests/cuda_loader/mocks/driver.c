// A driver with one GPU. It runs nothing, and logs the work that it is given to standard error.
//
// VERSION: as cuDriverGetVersion gives it.  CAPABILITY: 90 for 9.0.
// INIT, SYNC: what cuInit and cuStreamSynchronize return.  NO_GRAPHS: leaves those functions out.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef INIT
#define INIT 0
#endif
#ifndef SYNC
#define SYNC 0
#endif

#define LOG(...) fprintf(stderr, __VA_ARGS__)
// The body of a function that needs a current context. 201 is CUDA_ERROR_INVALID_CONTEXT.
#define IN_CONTEXT(...) { if (!current) { LOG("no context in %s\n", __func__); return 201; } __VA_ARGS__; return 0; }

static __thread void *current;
static char object;

int cuGetErrorName(int code, const char **name) {
    *name = code == 2 ? "CUDA_ERROR_OUT_OF_MEMORY" : code == 917 ? "CUDA_ERROR_OF_A_LATER_RELEASE" : NULL;
    return *name ? 0 : 1;
}

int cuInit(unsigned flags) { return INIT; }
// The real NVRTC calls this for the driver's cache. 801 is CUDA_ERROR_NOT_SUPPORTED.
int cuGetExportTable(void **table, void *id) { *table = NULL; return 801; }
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int room, int device) { snprintf(name, room, "Mock GPU"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 1 << 30; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == 75 ? CAPABILITY / 10 : attribute == 76 ? CAPABILITY % 10 : 1024;
    // It has no watchdog, and is not integrated.
    if (attribute == 17 || attribute == 18) *value = 0;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &object; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxGetCurrent(void **context) { *context = current; return 0; }
int cuCtxSetCurrent(void *context) { current = context; return 0; }
int cuCtxSynchronize(void) IN_CONTEXT()

int cuMemAlloc_v2(void **address, size_t bytes) IN_CONTEXT(if (bytes > 1 << 29) return 2; *address = malloc(bytes))
int cuMemFree_v2(void *address) IN_CONTEXT(free(address))
int cuMemHostAlloc(void **start, size_t bytes, unsigned flags) IN_CONTEXT(*start = malloc(bytes))
int cuMemFreeHost(void *start) IN_CONTEXT(free(start))
int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t bytes, void *stream) IN_CONTEXT(memcpy(to, from, bytes))
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t bytes, void *stream) IN_CONTEXT(memcpy(to, from, bytes))
int cuMemcpyDtoDAsync_v2(void *to, void *from, size_t bytes, void *stream) IN_CONTEXT(memcpy(to, from, bytes))
int cuMemsetD8Async(void *at, uint8_t value, size_t bytes, void *stream) IN_CONTEXT(memset(at, value, bytes))

// A real cubin is an ELF file, whose ABI version says which byte of its flags is the architecture.
int cuModuleLoadData(void **module, const char *image) IN_CONTEXT(
    if (strncmp(image, "\177ELF", 4)) LOG("loaded %s\n", image);
    else LOG("loaded a cubin for sm_%d\n", image[image[8] < 8 ? 48 : 49]);
    *module = &object)
int cuModuleUnload(void *module) IN_CONTEXT()
int cuModuleGetFunction(void **function, void *module, const char *name) IN_CONTEXT(*function = &object)
int cuFuncGetAttribute(int *value, int attribute, void *function) IN_CONTEXT(*value = attribute ? 0 : 1024)
int cuFuncSetAttribute(void *function, int attribute, int value) IN_CONTEXT()
int cuLaunchKernel(void *function, unsigned gx, unsigned gy, unsigned gz, unsigned x, unsigned y, unsigned z,
                   unsigned shared, void *stream, unsigned **arguments, void **extra)
    IN_CONTEXT(LOG("launched %ux%ux%u of %ux%ux%u with %u\n", gx, gy, gz, x, y, z, *arguments[0]))

int cuStreamCreate(void **stream, unsigned flags) IN_CONTEXT(*stream = &object)
int cuStreamDestroy_v2(void *stream) IN_CONTEXT()
int cuStreamSynchronize(void *stream) IN_CONTEXT(if (SYNC) return SYNC)

int cuEventCreate(void **event, unsigned flags) IN_CONTEXT(*event = &object)
int cuEventDestroy_v2(void *event) IN_CONTEXT()
int cuEventRecord(void *event, void *stream) IN_CONTEXT()
int cuEventQuery(void *event) IN_CONTEXT()
int cuEventSynchronize(void *event) IN_CONTEXT()
int cuEventElapsedTime(float *milliseconds, void *start, void *end) IN_CONTEXT(*milliseconds = 1)

#ifndef NO_GRAPHS
typedef struct { void *function; unsigned grid[3], block[3], shared, **arguments; } Kernel;
typedef struct { size_t source[11], destination[11], width, height, depth; } Copy;
typedef struct { void *at; size_t pitch; unsigned value, element_size; size_t width, height; } Fill;

static void log_kernel(const char *action, Kernel *kernel) {
    LOG("%s %u of %u with %u\n", action, kernel->grid[0], kernel->block[0], *kernel->arguments[0]);
}

int cuGraphCreate(void **graph, unsigned flags) IN_CONTEXT(*graph = &object)
int cuGraphDestroy(void *graph) IN_CONTEXT()
int cuGraphAddKernelNode_v2(void **node, void *graph, void **after, size_t count, Kernel *kernel)
    IN_CONTEXT(log_kernel("recorded", kernel))
int cuGraphAddMemcpyNode(void **node, void *graph, void **after, size_t count, Copy *copy, void *context)
    IN_CONTEXT(LOG("recorded a copy of %zu\n", copy->width * copy->height * copy->depth))
int cuGraphAddMemsetNode(void **node, void *graph, void **after, size_t count, Fill *fill, void *context)
    IN_CONTEXT(LOG("recorded a fill of %zu\n", fill->element_size * fill->width * fill->height))
int cuGraphInstantiateWithFlags(void **executable, void *graph, uint64_t flags) IN_CONTEXT(*executable = &object)
int cuGraphExecKernelNodeSetParams_v2(void *executable, void *node, Kernel *kernel) IN_CONTEXT(log_kernel("patched", kernel))
int cuGraphLaunch(void *executable, void *stream) IN_CONTEXT(LOG("replayed\n"))
int cuGraphExecDestroy(void *executable) IN_CONTEXT()
#endif
