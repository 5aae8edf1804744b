//! Builds an algorithm's hand-written kernel, under the floating-point rules of gridloom's own.

use gridloom::foreign::{Kernel, Source};
use gridloom::{Api, Departure, Device, Result};

use super::{GROUP, TILE};

/// What the kernels need of OpenCL C, in CUDA C.
const OPENCL_IN_CUDA: &str = r#"
#define __kernel extern "C" __global__
#define __global
#define __local __shared__
#define restrict __restrict__
#define ALONG(ids, dimension) ((dimension) == 0 ? ids.x : ids.y)
#define get_local_id(d) ALONG(threadIdx, d)
#define get_group_id(d) ALONG(blockIdx, d)
#define get_global_id(d) (get_group_id(d) * ALONG(blockDim, d) + get_local_id(d))
#define barrier(fence) __syncthreads()
#define atomic_add atomicAdd
"#;

/// Gives nothing on a device that takes no C.
pub fn build(device: &Device, name: &str, text: &str) -> Result<Option<Kernel>> {
    let source = match device.info().api() {
        Api::Cuda => Source::cuda_c(format!("{OPENCL_IN_CUDA}{text}")).option("--fmad=false"),
        Api::OpenCl => {
            let source = Source::opencl_c(format!("#pragma OPENCL FP_CONTRACT OFF\n{text}"));
            match device.info().departures().contains(&Departure::InexactDivision) {
                true => source,
                false => source.option("-cl-fp32-correctly-rounded-divide-sqrt"),
            }
        }
        _ => return Ok(None),
    };
    let source = source.option(format!("-DGROUP={GROUP}")).option(format!("-DTILE={TILE}"));
    source.build(device)?.kernel(name).map(Some)
}
