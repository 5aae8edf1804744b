// An OpenCL loader that is the real one, but for the fault that the variable FAULT names.
// It is linked to the real one, where the functions that it leaves alone are found.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))
#define QUERY uint32_t name, size_t room, void *answer, size_t *size

enum {
    DEVICE_MAX_PARAMETER_SIZE = 0x1017,
    DEVICE_NAME = 0x102B,
    KERNEL_NUM_ARGS = 0x1191,
    PROFILING_COMMAND_START = 0x1282,
};

static const char AWKWARD[] = "<a b=\"c\">&amp; ]]> \\ \x1b[31m \x01 \xff \xef\xbf\xbf end";

static int fault(const char *name) {
    return strcmp(getenv("FAULT"), name) == 0;
}

int clGetDeviceInfo(void *device, QUERY) {
    if (fault("crash_at_start")) abort();
    if (fault("awkward_text") && name == DEVICE_NAME) {
        if (size) *size = sizeof AWKWARD;
        if (answer) memcpy(answer, AWKWARD, sizeof AWKWARD);
        return 0;
    }
    int code = REAL(clGetDeviceInfo)(device, name, room, answer, size);
    if (fault("few_parameters") && name == DEVICE_MAX_PARAMETER_SIZE && answer) *(size_t *)answer = 512;
    return code;
}

int clGetKernelInfo(void *kernel, QUERY) {
    int code = REAL(clGetKernelInfo)(kernel, name, room, answer, size);
    if (fault("miscounted_arguments") && name == KERNEL_NUM_ARGS && answer) ++*(uint32_t *)answer;
    return code;
}

int clSetKernelArg(void *kernel, uint32_t index, size_t size, const void *value) {
    static int is_damaged;
    if (is_damaged) abort();
    if (index == 2) {
        if (fault("crash") || fault("awkward_text")) fprintf(stderr, "%s\n", AWKWARD), abort();
        if (fault("exit")) exit(0);
        while (fault("hang")) pause();
    }
    int code = REAL(clSetKernelArg)(kernel, index, size, value);
    is_damaged = fault("damage") && code != 0 && index == 2;
    return code;
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, uint32_t rank, const size_t *offset,
                           const size_t *range, const size_t *group, uint32_t count,
                           void *waits, void *event) {
    size_t first_pass[3];
    if (fault("lost_pass") && rank == 3 && group && range[2] > group[2]) {
        range = memcpy(first_pass, range, sizeof first_pass);
        first_pass[2] -= group[2];
    }
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, range, group, count, waits, event);
}

int clBuildProgram(void *program, uint32_t count, void *devices, const char *options,
                   void *callback, void *data) {
    if (fault("fast_math")) options = "-cl-fast-relaxed-math";
    return REAL(clBuildProgram)(program, count, devices, options, callback, data);
}

int clGetEventProfilingInfo(void *event, QUERY) {
    int code = REAL(clGetEventProfilingInfo)(event, name, room, answer, size);
    if (fault("microseconds")) *(uint64_t *)answer /= 1000;
    if (fault("no_start") && name == PROFILING_COMMAND_START) *(uint64_t *)answer = 0;
    return code;
}

static int (*real_enqueue)(uint32_t, void *, void *, uint32_t, void *, void *);

static int enqueue_at_once(uint32_t queue_count, void *queues, void *buffer, uint32_t count,
                           void *waits, void *event) {
    return real_enqueue(queue_count, queues, buffer, 0, NULL, event);
}

static int do_nothing(void) {
    return 0;
}

// The fault `hollow NAME` makes that extension function succeed without doing anything.
void *clGetExtensionFunctionAddressForPlatform(void *platform, const char *name) {
    void *address = REAL(clGetExtensionFunctionAddressForPlatform)(platform, name);
    char hollow[128];
    snprintf(hollow, sizeof hollow, "hollow %s", name);
    if (fault(hollow)) return do_nothing;
    if (fault("impatient") && strcmp(name, "clEnqueueCommandBufferKHR") == 0) {
        real_enqueue = address;
        return enqueue_at_once;
    }
    return address;
}
