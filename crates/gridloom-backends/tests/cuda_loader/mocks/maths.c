// cuBLAS and cuFFT, which log their work to standard error.
//
// RELEASE: the major release of CUDA that they are from.  STATUS: what their work returns.

#include <stdio.h>

#ifndef STATUS
#define STATUS 0
#endif

const char *cublasGetStatusName(int code) { return "CUBLAS_STATUS_OF_THE_MOCK"; }
int cublasCreate_v2(void **handle) { return 0; }
int cublasDestroy_v2(void *handle) { return 0; }
int cublasSetStream_v2(void *handle, void *stream) { return stream ? 0 : 7; }
int cublasSetMathMode(void *handle, int mode) { return 0; }
int cublasGemmStridedBatchedEx(void *handle, int a_operation, int b_operation, int m, int n, int k, float *alpha,
                               void *a, int a_type, int a_leading, long long a_stride,
                               void *b, int b_type, int b_leading, long long b_stride, float *beta,
                               void *c, int c_type, int c_leading, long long c_stride,
                               int batch, int precision, int algorithm) {
    fprintf(stderr, "CUDA %d multiplied %d of %dx%dx%d\n", RELEASE, batch, m, n, k);
    return STATUS;
}

static long long length, lines;

int cufftCreate(int *plan) { return 0; }
int cufftDestroy(int plan) { return fputs("freed a plan\n", stderr) < 0; }
int cufftMakePlanMany64(int plan, int rank, long long *extents, long long *in, long long in_stride, long long in_distance,
                        long long *out, long long out_stride, long long out_distance, int kind, long long batch,
                        size_t *work_bytes) {
    length = *extents;
    lines = batch;
    return 0;
}
int cufftSetStream(int plan, void *stream) { return stream ? 0 : 4; }
int cufftExecC2C(int plan, void *from, void *to, int direction) {
    fprintf(stderr, "CUDA %d transformed %lld of %lld, sign %d\n", RELEASE, lines, length, direction);
    return STATUS;
}
int cufftExecZ2Z(int plan, void *from, void *to, int direction) { return cufftExecC2C(plan, from, to, direction); }
