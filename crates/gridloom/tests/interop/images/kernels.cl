// Kernels on images. Coordinates are the global ids unless they are given.

#define XY (int2)(get_global_id(0), get_global_id(1))
#define XYZ (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)
#define ROW (get_global_id(2) * get_global_size(1) + get_global_id(1))
#define INDEX (ROW * get_global_size(0) + get_global_id(0))

// This comes first: LLVM 15's SPIR-V translator aborts on a sampler parameter after a constant one.
kernel void sample(read_only image2d_t image, sampler_t how, float x, global float *out) {
    out[0] = read_imagef(image, how, (float2)(x, 0.5f)).x;
}

constant sampler_t EXACT = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

kernel void floats(read_only image2d_t image, global float4 *out) {
    out[INDEX] = read_imagef(image, EXACT, XY);
}

kernel void signed_integers(read_only image2d_t image, global float4 *out) {
    out[INDEX] = convert_float4(read_imagei(image, EXACT, XY));
}

kernel void unsigned_integers(read_only image2d_t image, global float4 *out) {
    out[INDEX] = convert_float4(read_imageui(image, EXACT, XY));
}

kernel void copy_floats(read_only image2d_t from, write_only image2d_t to) {
    write_imagef(to, XY, read_imagef(from, EXACT, XY));
}

kernel void copy_signed_integers(read_only image2d_t from, write_only image2d_t to) {
    write_imagei(to, XY, read_imagei(from, EXACT, XY));
}

kernel void copy_unsigned_integers(read_only image2d_t from, write_only image2d_t to) {
    write_imageui(to, XY, read_imageui(from, EXACT, XY));
}

kernel void volume(image3d_t image, global float4 *out) {
    out[INDEX] = read_imagef(image, EXACT, XYZ);
}

kernel void add(float amount, read_only image2d_t from, write_only image2d_t to) {
    write_imagef(to, XY, read_imagef(from, EXACT, XY) + amount);
}

#ifdef VOLUME_WRITES
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
kernel void number(write_only image3d_t image) {
    write_imagef(image, XYZ, (float4)(INDEX));
}
#endif

#ifdef READ_WRITE
kernel void twice(read_write image2d_t image) {
    write_imagef(image, XY, 2 * read_imagef(image, XY));
}
#endif
