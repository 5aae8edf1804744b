// Kernels that are both OpenCL C and CUDA C.

#ifdef __CUDACC__
#define KERNEL __global__ void
#define GLOBAL
#define SHARED __shared__
#define ID(axis, dimension) (blockIdx.axis * blockDim.axis + threadIdx.axis)
#define LOCAL_ID threadIdx.x
#define LOCAL_SIZE blockDim.x
#define BARRIER __syncthreads()
#define TILE_PARAMETER
extern __shared__ int tile[];
#else
#define KERNEL kernel void
#define GLOBAL global
#define SHARED local
#define ID(axis, dimension) get_global_id(dimension)
#define LOCAL_ID get_local_id(0)
#define LOCAL_SIZE get_local_size(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define TILE_PARAMETER , local int *tile
#endif

#ifndef DECLARED
#define DECLARED 64
#endif

typedef struct {
    unsigned char shift;
    float scale;
    int bias;
} Step;

KERNEL add(int amount, GLOBAL const int *from, GLOBAL int *to, unsigned len) {
    if (ID(x, 0) < len) to[ID(x, 0)] = from[ID(x, 0)] + amount;
}

// Like `add`, as written by someone who does not use `const`.
KERNEL careless_add(int amount, GLOBAL int *from, GLOBAL int *to) {
    to[ID(x, 0)] = from[ID(x, 0)] + amount;
}

KERNEL apply(Step step, float4 weights, GLOBAL const Step *steps, GLOBAL float *out) {
    Step own = steps[ID(x, 0)];
    out[ID(x, 0)] = (own.bias << step.shift) * step.scale + step.bias + weights.w * own.scale;
}

KERNEL coordinates(GLOBAL int *out) {
    out[(ID(z, 2) * 4 + ID(y, 1)) * 8 + ID(x, 0)] = ID(z, 2) * 100 + ID(y, 1) * 10 + ID(x, 0);
}

// Reverses each group, by way of both kinds of local memory.
KERNEL reverse(GLOBAL int *values TILE_PARAMETER) {
    SHARED int declared[DECLARED];
    declared[LOCAL_ID] = values[ID(x, 0)];
    BARRIER;
    tile[LOCAL_ID] = declared[(LOCAL_ID + 1) % LOCAL_SIZE];
    BARRIER;
    values[ID(x, 0)] = tile[(2 * LOCAL_SIZE - 2 - LOCAL_ID) % LOCAL_SIZE];
}

#ifndef __CUDACC__
__attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed(global int *out) {
    out[get_global_id(1) * 8 + get_global_id(0)] = get_local_size(1) * 10 + get_local_size(0);
}

// Each item writes its global id to its place in the range.
kernel void offsets(global int *out) {
    size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    size_t z = get_global_id(2) - get_global_offset(2);
    out[(z * get_global_size(1) + y) * get_global_size(0) + x] =
        get_global_id(2) * 10000 + get_global_id(1) * 100 + get_global_id(0);
}
#endif
