//! That kernels compute what their source says.

use bytemuck::Pod;
use cl3::device::*;

use super::prelude::*;

pub fn checks() -> impl Iterator<Item = Check> {
    let special = |precision: &'static Precision| {
        within(precision.name, (0..SPECIAL.len()).map(|row| special_value(precision, row)))
    };
    written().into_iter().chain(special(&FLOAT)).chain(special(&DOUBLE))
}

/// Steps a generator `outer * inner` times, which no compiler can do in closed form.
const LOOPS: &str = "
    kernel void check(global uint *out, uint outer, uint inner) {
        uint state = 1, steps = 0;
        for (uint i = 0; i < outer; i++) {
            for (uint j = 0; j < inner; j++, steps++) state = (state ^ state >> 13) * 69069u + 1;
        }
        out[0] = steps;
        out[1] = state;
    }";

/// A kernel for one item, which takes a while, and its output.
pub fn looping(rig: &Rig, outer: u32, inner: u32) -> Finding<(&Kernel, &Memory)> {
    let out = rig.zeros(2)?;
    Ok((rig.kernel(LOOPS, &[Data(out), Word(outer), Word(inner)])?, out))
}

fn loops_end(rig: &Rig, outer: u32, inner: u32) -> Finding {
    let (kernel, out) = looping(rig, outer, inner)?;
    rig.launch(kernel, &Grid::single())?;
    let step = |state: u32, _| (state ^ state >> 13).wrapping_mul(69069).wrapping_add(1);
    let seen = rig.read(out, 2)?;
    same("steps", outer * inner, seen[0])?;
    same("the result", (0..outer * inner).fold(1, step), seen[1])
}

written!(
    /// A loop runs until its condition is false, here for 200,000 steps.
    fn long_loop(rig: &Rig) -> Finding {
        loops_end(rig, 1, 200_000)
    }

    /// Nested loops run until their conditions are false, here for 400 times 400 steps.
    fn nested_loops(rig: &Rig) -> Finding {
        loops_end(rig, 400, 400)
    }

    /// clFinish returns only when all earlier commands have completed, flushed or not.
    fn finish_waits(rig: &Rig) -> Finding {
        let (kernel, _) = looping(rig, 1, 50_000)?;
        // A driver that does not wait may be lucky now and then.
        for _ in 0..10 {
            let launch = rig.launch(kernel, &Grid::single())?;
            rig.queue.flush()?;
            rig.queue.finish()?;
            expect(
                rig.is_complete(&launch)?,
                "CL_COMPLETE after clFinish",
                "an unfinished launch",
            )?;
        }
        Ok(())
    }
);

/// A name, the feature that promises the result, an expression and its value. The variables are
/// loaded from memory, and the literals are there for the compiler to fold wrongly.
#[rustfmt::skip]
const SPECIAL: [(&str, u64, &str, f64); 14] = [
    ("inf_times_zero",     CL_FP_INF_NAN,          "inf * zero",                f64::NAN),
    ("inf_times_literal",  CL_FP_INF_NAN,          "inf * 0.0f",                f64::NAN),
    ("inf_minus_itself",   CL_FP_INF_NAN,          "inf - inf",                 f64::NAN),
    ("nan_spreads",        CL_FP_INF_NAN,          "nan + one",                 f64::NAN),
    ("nan_is_unequal",     CL_FP_INF_NAN,          "nan != nan",                1.0),
    ("nan_is_unordered",   CL_FP_INF_NAN,          "!(nan < one) - (nan >= one)", 1.0),
    ("classification",     CL_FP_INF_NAN,          "isnan(nan) && isinf(inf)",  1.0),
    ("fmin_skips_nan",     CL_FP_INF_NAN,          "fmin(nan, one)",            1.0),
    ("overflow",           CL_FP_INF_NAN,          "max + max",                 f64::INFINITY),
    ("division_by_zero",   CL_FP_INF_NAN,          "-one / zero",               f64::NEG_INFINITY),
    ("zero_product_sign",  CL_FP_ROUND_TO_NEAREST, "-one * 0.0f",               -0.0),
    ("zero_sum_sign",      CL_FP_ROUND_TO_NEAREST, "-zero + 0.0f",              0.0),
    ("sums_keep_order",    CL_FP_ROUND_TO_NEAREST, "(one + max) - max",         0.0),
    ("denormals",          CL_FP_DENORM,           "tiny + tiny > tiny",        1.0),
];

struct Precision {
    name: &'static str,
    /// The query for its features.
    features: u32,
    /// Evaluates every expression.
    evaluate: fn(&Rig) -> Finding<Vec<f64>>,
}

const FLOAT: Precision = Precision {
    name: "float",
    features: CL_DEVICE_SINGLE_FP_CONFIG,
    evaluate: |rig| {
        evaluate(rig, "float", [0.0, 1.0, f32::INFINITY, f32::NAN, f32::MAX, f32::from_bits(1)])
    },
};

const DOUBLE: Precision = Precision {
    name: "double",
    features: CL_DEVICE_DOUBLE_FP_CONFIG,
    evaluate: |rig| {
        evaluate(rig, "double", [0.0, 1.0, f64::INFINITY, f64::NAN, f64::MAX, f64::from_bits(1)])
    },
};

fn evaluate<T: Pod + Into<f64>>(rig: &Rig, real: &str, inputs: [T; 6]) -> Finding<Vec<f64>> {
    let stores = SPECIAL.map(|(_, _, expression, _)| format!("*out++ = {expression};\n")).concat();
    let source = format!(
        "#ifdef cl_khr_fp64
        #pragma OPENCL EXTENSION cl_khr_fp64 : enable
        #endif
        kernel void check(global {real} *out, global const {real} *in) {{
            {real} zero = in[0], one = in[1], inf = in[2], nan = in[3], max = in[4], tiny = in[5];
            {stores}
        }}"
    );
    let out = rig.buffer(&[inputs[4]; SPECIAL.len()])?;
    rig.launch(rig.kernel(&source, &[Data(out), Data(rig.buffer(&inputs)?)])?, &Grid::single())?;
    Ok(rig.read::<T>(out, SPECIAL.len())?.into_iter().map(Into::into).collect())
}

fn special_value(precision: &'static Precision, row: usize) -> Check {
    let ((name, feature, expression, value), real) = (SPECIAL[row], precision.name);
    let rule = format!(
        "Without a fast-math option, `{expression}` in `{real}` is {value}, as in IEEE 754."
    );
    Check::new(name, rule, move |rig| {
        let features = rig.bits(precision.features)?;
        need(features != 0, format!("the device has no `{real}`"))?;
        need(features & feature != 0, format!("the device does not promise this of `{real}`"))?;
        let seen = (precision.evaluate)(rig)?[row];
        expect(seen.to_bits() == value.to_bits() || seen.is_nan() && value.is_nan(), value, seen)
    })
}
