//! Matrix products by the gemm crates.

use std::fs;
use std::sync::LazyLock;

use gemm_common::Parallelism;

use super::element;
use crate::cpu::engine::Engine;
use crate::{Matmul, MatrixStrides, Numeric, Place};

/// Fewer multiplications than this are done sooner than they are shared.
const WORTH_SHARING: usize = 1 << 19;

/// Threads take rows or columns in multiples of this, which fills whole vectors.
const GRAIN: usize = 32;

/// gemm's product of column-major matrices: `dst = alpha * dst + beta * lhs * rhs`.
#[rustfmt::skip]
type Gemm<T> = unsafe fn(
    usize, usize, usize,
    *mut T, isize, isize, bool,
    *const T, isize, isize,
    *const T, isize, isize,
    T, T, bool, bool, bool, Parallelism,
);

/// Whether gemm is used for this element type. Its other types would add too much build time.
pub fn supports(element: Numeric) -> bool {
    static IS_USABLE: LazyLock<bool> = LazyLock::new(|| !has_fourth_cache_level());
    matches!(element, Numeric::F32 | Numeric::F64) && *IS_USABLE
}

/// gemm 0.19 reads Linux's list of caches into an array of three levels, and panics on a fourth.
fn has_fourth_cache_level() -> bool {
    let caches = fs::read_dir("/sys/devices/system/cpu/cpu0/cache").into_iter().flatten().flatten();
    let mut levels = caches.filter_map(|cache| fs::read_to_string(cache.path().join("level")).ok());
    levels.any(|level| level.trim().parse().is_ok_and(|level: u32| level > 3))
}

/// # Safety
/// As for [`Backend::call_library`](crate::Backend::call_library).
pub unsafe fn run(engine: &mut Engine, element: Numeric, task: &Matmul, places: &[Place]) {
    // SAFETY: the caller's promise.
    unsafe {
        match element {
            Numeric::F32 => multiply(engine, gemm_f32::gemm::f32::get_gemm_fn(), task, places),
            _ => multiply(engine, gemm_f64::gemm::f64::get_gemm_fn(), task, places),
        }
    }
}

/// # Safety
/// As for [`run`], and the elements are of type `T`.
unsafe fn multiply<T: From<u8>>(
    engine: &mut Engine,
    gemm: Gemm<T>,
    &Matmul { batch, rows, depth, columns, left, right }: &Matmul,
    places: &[Place],
) {
    let work = (rows * columns).saturating_mul(depth);
    let wanted = engine.threads().div_ceil(batch).min(work.div_ceil(WORTH_SHARING));
    let [tall, wide] = block_shape(rows, columns, wanted);
    let (down, across) = (rows.div_ceil(tall), columns.div_ceil(wide));
    let steps = |MatrixStrides { row, column, .. }| (row as isize, column as isize);
    let ((left_row, left_column), (right_row, right_column)) = (steps(left), steps(right));

    let blocks = batch * down * across;
    engine.share_items(blocks, WORTH_SHARING.div_ceil(work), &|blocks| {
        for block in blocks {
            let matrix = block / (down * across);
            let (row, column) = (block / across % down * tall, block % across * wide);
            let a = element(&places[0], matrix * left.batch + row * left.row);
            let b = element(&places[1], matrix * right.batch + column * right.column);
            let c = element(&places[2], (matrix * rows + row) * columns + column);
            // Row-major `a * b` is column-major `b * a`.
            #[rustfmt::skip]
            // SAFETY: the block lies inside the matrices, and no other block writes to it.
            unsafe {
                gemm(
                    wide.min(columns - column), tall.min(rows - row), depth,
                    c, columns as isize, 1, false,
                    b, right_row, right_column,
                    a, left_row, left_column,
                    T::from(0), T::from(1), false, false, false, Parallelism::None,
                );
            };
        }
    });
}

/// The rows and columns of about `count` blocks that cover a matrix. The squarer they are, the less
/// of the operands is packed twice.
fn block_shape(rows: usize, columns: usize, count: usize) -> [usize; 2] {
    let cut = |extent: usize, parts| extent.div_ceil(parts).next_multiple_of(GRAIN).min(extent);
    let shapes = (1..=count).filter(|down| count.is_multiple_of(*down));
    let shapes = shapes.map(|down| [cut(rows, down), cut(columns, count / down)]);
    shapes.min_by_key(|[tall, wide]| tall + wide).unwrap_or([rows, columns])
}
