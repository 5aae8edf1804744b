// An OpenCL loader that is the real one, but poses as the GPU that the variable MOCK names.
// It is linked to the real one, where the functions that it leaves alone are found.
//
// apple:     refuses uploads from read-only pages, fills wrongly, and counts time in ticks.
// amd:       only has that name.
// pocl_cuda: is PoCL, yet lists NVIDIA's extension.
// embedded:  rounds toward zero, has no NaN or fma, and allows 4 tables and groups of one item.
// pair:      the first GPU is an integrated one.
// idle:      has one compute unit, and prints each launch in place of running it.
// event, callback, wait: a watchdog ends the kernel `endless`, and says so only in that way.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))
#define QUERY cl_uint name, size_t room, void *answer, size_t *size
#define WAITS cl_uint count, const cl_event *waits, cl_event *event
#define TEXT(text) reply(text, strlen(text) + 1, answer, size)
#define NUMBER(type, number) reply(&(type){number}, sizeof(type), answer, size)

enum { DEVICE_WARP_SIZE_NV = 0x4003 };

typedef void Callback(const char *, const void *, size_t, void *);
static Callback *callback;
static void *callback_data;
static cl_context context;
static int must_fail_a_wait;

static int is(const char *name) { return strcmp(getenv("MOCK"), name) == 0; }

static cl_int reply(const void *value, size_t bytes, void *answer, size_t *size) {
    if (size) *size = bytes;
    if (answer) memcpy(answer, value, bytes);
    return CL_SUCCESS;
}

static int occurrences(const char *text, const char *part) {
    const char *found = strstr(text, part);
    return found ? 1 + occurrences(found + 1, part) : 0;
}

static int is_writable(const void *address) {
    FILE *maps = fopen("/proc/self/maps", "r");
    void *start, *end;
    char access[5];
    int writable = 0;
    while (fscanf(maps, "%p-%p %4s%*[^\n]", &start, &end, access) == 3)
        writable |= start <= address && address < end && access[1] == 'w';
    fclose(maps);
    return writable;
}

cl_int clGetPlatformInfo(cl_platform_id platform, QUERY) {
    if (name == CL_PLATFORM_NAME && is("apple")) return TEXT("Apple");
    if (name == CL_PLATFORM_NAME && is("amd")) return TEXT("AMD Accelerated Parallel Processing");
    if (name == CL_PLATFORM_NAME && is("pocl_cuda")) return TEXT("Portable Computing Language");
    return REAL(clGetPlatformInfo)(platform, name, room, answer, size);
}

cl_int clGetDeviceInfo(cl_device_id device, QUERY) {
    static cl_device_id first;
    if (!first) first = device;
    if (name == CL_DEVICE_TYPE) return NUMBER(cl_device_type, CL_DEVICE_TYPE_GPU);
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY) return NUMBER(cl_bool, is("pair") && device == first);
    if (name == CL_DEVICE_MAX_COMPUTE_UNITS && is("idle")) return NUMBER(cl_uint, 1);
    if (name == CL_DEVICE_NAME && is("apple")) return TEXT("Apple M4");
    if (name == CL_DEVICE_MAX_PARAMETER_SIZE && is("apple")) return NUMBER(size_t, 4096);
    if (name == CL_DEVICE_EXTENSIONS && is("apple")) return TEXT("cl_khr_byte_addressable_store");
    if (name == CL_DEVICE_EXTENSIONS && is("pocl_cuda")) return TEXT("cl_nv_device_attribute_query");
    if (name == DEVICE_WARP_SIZE_NV) return NUMBER(cl_uint, 32);
    if (name == CL_DEVICE_SINGLE_FP_CONFIG && is("embedded"))
        return NUMBER(cl_device_fp_config, CL_FP_ROUND_TO_ZERO);
    return REAL(clGetDeviceInfo)(device, name, room, answer, size);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices, Callback *notify, void *data, cl_int *code) {
    callback = notify;
    callback_data = data;
    return context = REAL(clCreateContext)(properties, count, devices, notify, data, code);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *code) {
    char *text = strndup(*texts, *lengths);
    int refuses = is("embedded") && (occurrences(text, "\nconstant ") > 4 || strstr(text, "fma("));
    free(text);
    if (callback) callback("OpenCL Build Warning : unused variable 'reset'", NULL, 0, callback_data);
    if (refuses) return *code = CL_OUT_OF_RESOURCES, NULL;
    return REAL(clCreateProgramWithSource)(context, count, texts, lengths, code);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, QUERY) {
    if (name == CL_KERNEL_WORK_GROUP_SIZE && is("embedded")) return NUMBER(size_t, 1);
    return REAL(clGetKernelWorkGroupInfo)(kernel, device, name, room, answer, size);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem to, cl_bool blocks, size_t offset,
                            size_t bytes, const void *from, WAITS) {
    if (is("apple") && !is_writable(from)) return CL_INVALID_VALUE;
    return REAL(clEnqueueWriteBuffer)(queue, to, blocks, offset, bytes, from, count, waits, event);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem to, const void *pattern, size_t width,
                           size_t offset, size_t bytes, WAITS) {
    if (is("apple")) pattern = "sixteen bad bytes";
    return REAL(clEnqueueFillBuffer)(queue, to, pattern, width, offset, bytes, count, waits, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *offset, const size_t *range, const size_t *group, WAITS) {
    char name[256] = "";
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (is("idle"))
        dprintf(1, "launched %s\n", name);
    else if (!strstr(name, "endless"))
        return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, range, group, count, waits, event);
    if (is("callback") && callback)
        callback("OpenCL Fatal Error : an error invalidated the queue", NULL, 0, callback_data);
    must_fail_a_wait = is("wait");
    if (!event) return CL_SUCCESS;
    *event = clCreateUserEvent(context, NULL);
    return clSetUserEventStatus(*event, is("event") ? CL_OUT_OF_RESOURCES : CL_COMPLETE);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    cl_int code = REAL(clWaitForEvents)(count, events);
    if (must_fail_a_wait) code = CL_OUT_OF_RESOURCES;
    must_fail_a_wait = 0;
    return code;
}

cl_int clGetEventProfilingInfo(cl_event event, QUERY) {
    cl_int code = REAL(clGetEventProfilingInfo)(event, name, room, answer, size);
    if (is("apple")) *(cl_ulong *)answer = *(cl_ulong *)answer / 125 * 3;
    return code;
}
