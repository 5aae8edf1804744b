// Launches an exported kernel from plain C, knowing nothing of it but its manifest.
// Usage: host MANIFEST JOB. The job and the output are described in hosts.rs.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <jansson.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "failed: %s\n", #holds), exit(1)))
#define GET json_object_get
#define AT json_array_get

static json_t *manifest, *job;

static size_t number(json_t *object, const char *key) { return json_integer_value(GET(object, key)); }
static const char *text(json_t *object, const char *key) { return json_string_value(GET(object, key)); }
static int is(json_t *object, const char *key, const char *value) { return !strcmp(text(object, key), value); }

// The host is little-endian, as gridloom's devices are.
static void encode(json_t *type, json_t *value, char *to) {
    size_t i;
    json_t *part;
    if (is(type, "kind", "struct")) {
        json_array_foreach(GET(type, "fields"), i, part)
            encode(GET(part, "type"), GET(value, text(part, "name")), to + number(part, "offset"));
    } else if (is(type, "kind", "array")) {
        json_t *element = GET(type, "element");
        json_array_foreach(value, i, part) encode(element, part, to + i * number(element, "size"));
    } else if (is(type, "name", "f32")) {
        memcpy(to, &(float){json_number_value(value)}, sizeof(float));
    } else if (is(type, "name", "f64")) {
        memcpy(to, &(double){json_number_value(value)}, sizeof(double));
    } else {
        json_int_t integer = json_is_true(value) ? 1 : json_integer_value(value);
        memcpy(to, &integer, number(type, "size"));
    }
}

static char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    CHECK(file && !fseek(file, 0, SEEK_END));
    char *contents = malloc(*size = ftell(file));
    rewind(file);
    CHECK(fread(contents, 1, *size, file) == *size);
    fclose(file);
    return contents;
}

static cl_device_id find_device(const char *wanted) {
    cl_platform_id platforms[16];
    cl_device_id devices[16];
    cl_uint platform_count, count;
    CHECK(!clGetPlatformIDs(16, platforms, &platform_count));
    for (cl_uint p = 0; p < platform_count && p < 16; p++) {
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 16, devices, &count)) continue;
        for (cl_uint d = 0; d < count && d < 16; d++) {
            char name[1024];
            CHECK(!clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL));
            if (strstr(name, wanted)) return devices[d];
        }
    }
    CHECK(!"the device is there");
    return NULL;
}

static cl_kernel build(cl_context context, const char *folder) {
    char path[4096], options[1024] = "";
    size_t size, i;
    cl_program program;
    if (GET(job, "spirv")) {
        const char *module = read_file(text(job, "spirv"), &size);
        program = clCreateProgramWithIL(context, module, size, NULL);
    } else {
        json_t *option;
        json_array_foreach(GET(manifest, "options"), i, option)
            strcat(strcat(options, json_string_value(option)), " ");
        snprintf(path, sizeof path, "%s/%s", folder, text(manifest, "source"));
        const char *source = read_file(path, &size);
        program = clCreateProgramWithSource(context, 1, &source, &size, NULL);
    }
    CHECK(!clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return clCreateKernel(program, text(manifest, "entry"), NULL);
}

// A value, an array's elements, or the length of local memory.
static json_t *given(json_t *argument, size_t group_items) {
    json_t *arguments = GET(job, "arguments");
    json_t *owner = AT(GET(manifest, "arguments"), number(argument, "of"));
    if (is(argument, "role", "length")) {
        json_t *contents = given(owner, group_items);
        return is(owner, "kind", "buffer") ? json_integer(json_array_size(contents)) : contents;
    }
    if (is(argument, "role", "extent"))
        return AT(GET(GET(arguments, text(owner, "name")), "shape"), number(argument, "axis"));
    if (is(argument, "role", "range")) return AT(GET(job, "range"), number(argument, "axis"));
    if (is(argument, "role", "fault")) return json_pack("[iiiiii]", 0, 0, 0, 0, 0, 0);
    if (is(argument, "role", "scratch"))
        return json_integer(json_is_true(GET(argument, "per_item")) ? group_items : 1);
    json_t *value = GET(arguments, text(argument, "name"));
    return is(argument, "kind", "buffer") ? GET(value, "values") : value;
}

// Gives the buffer, if the argument is one.
static cl_mem set(cl_context context, cl_kernel kernel, cl_uint index, json_t *argument, json_t *value) {
    json_t *type = GET(argument, "type"), *element;
    size_t size = number(type, "size"), i;
    char *bytes = calloc(json_array_size(value) + 1, size);
    cl_mem buffer = NULL;
    if (is(argument, "kind", "value")) {
        encode(type, value, bytes);
        CHECK(!clSetKernelArg(kernel, index, size, bytes));
    } else if (is(argument, "kind", "local")) {
        CHECK(!clSetKernelArg(kernel, index, size * json_integer_value(value), NULL));
    } else {
        json_array_foreach(value, i, element) encode(type, element, bytes + i * size);
        buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, i * size, bytes, NULL);
        CHECK(!clSetKernelArg(kernel, index, sizeof buffer, &buffer));
    }
    free(bytes);
    return buffer;
}

// The elements of a buffer of unsigned integers.
static json_t *download(cl_command_queue queue, cl_mem buffer, size_t size, size_t count) {
    json_t *values = json_array();
    for (size_t i = 0; i < count; i++) {
        json_int_t value = 0;
        CHECK(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, i * size, size, &value, 0, NULL, NULL));
        json_array_append_new(values, json_integer(value));
    }
    return values;
}

static json_t *describe_fault(json_t *record) {
    size_t code = (cl_uint)json_integer_value(AT(record, 0)), i;
    json_t *fault;
    if (!code) return json_null();
    json_array_foreach(GET(manifest, "faults"), i, fault)
        if (number(fault, "code") == code) json_array_set(record, 0, GET(fault, "text"));
    return record;
}

int main(int count, char **words) {
    CHECK(count == 3);
    CHECK((manifest = json_load_file(words[1], 0, NULL)) && (job = json_loads(words[2], 0, NULL)));
    CHECK(is(manifest, "format", "gridloom-kernel") && number(manifest, "version") == 1);
    cl_device_id device = find_device(text(job, "device"));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = build(context, dirname(words[1]));

    json_t *grid = GET(manifest, "grid"), *group = GET(grid, "required_group");
    if (json_is_null(group)) group = GET(job, "group");
    size_t rank = number(grid, "rank"), global[3], local[3], items = 1, i;
    for (size_t axis = 0; axis < rank; axis++) {
        size_t size = json_integer_value(AT(group, axis));
        size_t range = json_integer_value(AT(GET(job, "range"), axis));
        global[rank - 1 - axis] = (range + size - 1) / size * size;
        items *= local[rank - 1 - axis] = size;
    }

    json_t *arguments = GET(manifest, "arguments"), *argument, *output = json_object();
    cl_mem buffers[json_array_size(arguments)];
    json_array_foreach(arguments, i, argument)
        buffers[i] = set(context, kernel, i, argument, given(argument, items));
    CHECK(!clEnqueueNDRangeKernel(queue, kernel, rank, NULL, global, local, 0, NULL, NULL));

    json_array_foreach(arguments, i, argument) {
        if (!json_is_true(GET(argument, "writable"))) continue;
        size_t size = number(GET(argument, "type"), "size");
        json_t *values = download(queue, buffers[i], size, json_array_size(given(argument, items)));
        if (is(argument, "role", "fault")) json_object_set(output, "fault", describe_fault(values));
        else json_object_set(output, text(argument, "name"), values);
    }
    return json_dumpf(output, stdout, 0);
}
