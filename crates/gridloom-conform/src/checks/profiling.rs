//! The timestamps of events. Each check of a command also checks its data.

use std::thread;
use std::time::{Duration, Instant};

use cl3::device::{CL_DEVICE_IMAGE3D_MAX_DEPTH, CL_DEVICE_PROFILING_TIMER_RESOLUTION};
use cl3::event::CL_PROFILING_COMMAND_END;
use cl3::memory::*;
use cl3::platform::CL_PLATFORM_HOST_TIMER_RESOLUTION;

use super::execution::looping;
use super::prelude::*;
use crate::rig::{ORIGIN, Times, enqueue};

pub fn checks() -> impl Iterator<Item = Check> {
    let images =
        [("float", CL_FLOAT, 4), ("char", CL_SIGNED_INT8, 1), ("uchar", CL_UNSIGNED_INT8, 1)];
    let transfers = images.into_iter().flat_map(|(name, channel, words)| {
        let rule = |verb| format!("{verb} an image of `{name}` has ordered, plausible timestamps.");
        [
            Check::new(format!("read_image_{name}"), rule("Reading"), move |rig| {
                read_image(rig.profiled()?, channel, words)
            }),
            Check::new(format!("write_image_{name}"), rule("Writing"), move |rig| {
                write_image(rig.profiled()?, channel, words)
            }),
        ]
    });
    transfers.chain(written())
}

const WORDS: usize = 1 << 16;
const SQUARE: [usize; 2] = [64, 64];
const TEXELS: usize = SQUARE[0] * SQUARE[1];
const REGION: *const usize = [SQUARE[0], SQUARE[1], 1].as_ptr();

/// Runs a command on a profiled rig, a pause after another. Its timestamps must be in order, and
/// agree within a factor of two with what the host knows for certain, however busy it is.
fn timed(rig: &Rig, command: impl FnOnce() -> Finding<Event>) -> Finding<Times> {
    let tick = rig.bits(CL_DEVICE_PROFILING_TIMER_RESOLUTION)?;
    let pause = Duration::from_nanos(tick.saturating_mul(10).clamp(20_000_000, 1_000_000_000));
    let scratch = rig.zeros(1)?;
    let started = Instant::now();
    let earlier = Times::of(&rig.write(scratch, 0, &[1u32])?)?;
    thread::sleep(pause);
    let times = Times::of(&command()?)?;
    let (least, most) = (pause.as_nanos() / 2, started.elapsed().as_nanos() * 2);

    let since_earlier = times.end.saturating_sub(earlier.end);
    expect(
        (least..=most).contains(&since_earlier.into()),
        format!("END {least} to {most} ns after an earlier command's END of {}", earlier.end),
        times,
    )?;
    let lifetime = u128::from(times.end - times.queued);
    expect(lifetime <= most, format!("END at most {most} ns after QUEUED"), times)?;
    Ok(times)
}

/// Texels of this many words, each of which is also an ordinary `float`.
fn texels(words: usize) -> Vec<u32> {
    scrambled(TEXELS * words).into_iter().map(|word| word & 0xBFFF_FFFF | 0x0100_0000).collect()
}

fn blank_image(rig: &Rig, channel: u32, words: usize) -> Finding<&Memory> {
    rig.image(&SQUARE, channel, &vec![0u32; TEXELS * words])
}

fn shows(rig: &Rig, image: &Memory, expected: &[u32]) -> Finding {
    let mut seen = vec![0; expected.len()];
    rig.read_image(image, &SQUARE, &mut seen)?;
    same_data(expected, &seen)
}

fn read_image(rig: &Rig, channel: u32, words: usize) -> Finding {
    let (data, mut seen) = (texels(words), vec![0; TEXELS * words]);
    let image = rig.image(&SQUARE, channel, &data)?;
    timed(rig, || rig.read_image(image, &SQUARE, &mut seen))?;
    same_data(&data, &seen)
}

fn write_image(rig: &Rig, channel: u32, words: usize) -> Finding {
    let (data, image) = (texels(words), blank_image(rig, channel, words)?);
    timed(rig, || rig.write_image(image, &SQUARE, &data))?;
    shows(rig, image, &data)
}

fn copy_words(rig: &Rig, from: usize, to: usize, count: usize) -> Finding {
    let (data, mut expected) = (scrambled(WORDS), vec![0; WORDS]);
    let (source, target) = (rig.buffer(&data)?.raw(), rig.buffer(&expected)?);
    timed(rig, || {
        enqueue!(rig, clEnqueueCopyBuffer(source, target.raw(), 4 * from, 4 * to, 4 * count))
    })?;
    expected[to..][..count].copy_from_slice(&data[from..][..count]);
    rig.holds(target, &expected)
}

/// Times a kernel that makes a word for each texel of an image of normalised bytes, and expects
/// each byte of those to be within 1 of `expected`.
fn filters(rig: &Rig, source: &str, extent: &[usize], data: &[u8], expected: &[u8]) -> Finding {
    let image = rig.image_with(CL_MEM_READ_ONLY, extent, CL_UNORM_INT8, data)?;
    let out = rig.zeros(data.len() / 4)?;
    let sampler = "constant sampler_t nearest =
        CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;";
    let kernel = rig.kernel(&[sampler, source].concat(), &[Data(out), Data(image)])?;
    let grid = Grid::of(extent).in_groups(&rig.dividing_group(kernel, extent)?);
    timed(rig, || rig.launch(kernel, &grid))?;
    alike_data(expected, &rig.read(out, data.len())?, |a, b| a.abs_diff(*b) <= 1)
}

fn scrambled_bytes(texels: usize) -> Vec<u8> {
    bytemuck::cast_slice(&scrambled(texels)).into()
}

written!(
    /// Reading a buffer has ordered, plausible timestamps.
    fn read_buffer(rig: &Rig) -> Finding {
        let (rig, data, mut seen) = (rig.profiled()?, scrambled(WORDS), vec![0; WORDS]);
        let buffer = rig.buffer(&data)?;
        timed(rig, || rig.read_into(buffer, 0, &mut seen))?;
        same_data(&data, &seen)
    }

    /// Writing a buffer has ordered, plausible timestamps.
    fn write_buffer(rig: &Rig) -> Finding {
        let (rig, data, buffer) = (rig.profiled()?, scrambled(WORDS), rig.zeros(WORDS)?);
        timed(rig, || rig.write(buffer, 0, &data))?;
        rig.holds(buffer, &data)
    }

    /// Writing and reading a single unaligned byte have ordered, plausible timestamps.
    fn one_byte(rig: &Rig) -> Finding {
        let (rig, buffer, mut seen) = (rig.profiled()?, rig.zeros(1)?, [0]);
        timed(rig, || rig.write(buffer, 3, &[77u8]))?;
        timed(rig, || rig.read_into(buffer, 3, &mut seen))?;
        same_data(&[77u8], &seen)
    }

    /// Copying a buffer has ordered, plausible timestamps.
    fn copy_buffer(rig: &Rig) -> Finding {
        copy_words(rig.profiled()?, 0, 0, WORDS)
    }

    /// Copying part of a buffer has ordered, plausible timestamps.
    fn copy_part(rig: &Rig) -> Finding {
        copy_words(rig.profiled()?, 17, 1001, WORDS / 3)
    }

    /// Copying an image has ordered, plausible timestamps.
    fn copy_image(rig: &Rig) -> Finding {
        let (rig, data) = (rig.profiled()?, texels(1));
        let from = rig.image(&SQUARE, CL_UNSIGNED_INT8, &data)?.raw();
        let to = blank_image(rig, CL_UNSIGNED_INT8, 1)?;
        timed(rig, || enqueue!(rig, clEnqueueCopyImage(from, to.raw(), ORIGIN, ORIGIN, REGION)))?;
        shows(rig, to, &data)
    }

    /// Copying a buffer to an image has ordered, plausible timestamps.
    fn copy_to_image(rig: &Rig) -> Finding {
        let (rig, data) = (rig.profiled()?, texels(1));
        let (from, to) = (rig.buffer(&data)?.raw(), blank_image(rig, CL_UNSIGNED_INT8, 1)?);
        timed(rig, || {
            enqueue!(rig, clEnqueueCopyBufferToImage(from, to.raw(), 0, ORIGIN, REGION))
        })?;
        shows(rig, to, &data)
    }

    /// A kernel that runs a long loop has ordered, plausible timestamps, and ends after it starts.
    fn kernel(rig: &Rig) -> Finding {
        let (rig, (kernel, out)) = (rig.profiled()?, looping(rig, 1, 50_000)?);
        let times = timed(rig, || rig.launch(kernel, &Grid::single()))?;
        let is_coarse = rig.bits(CL_DEVICE_PROFILING_TIMER_RESOLUTION)? > 10_000;
        expect(times.start < times.end || is_coarse, "START < END", times)?;
        rig.holds(out, &[50_000u32])
    }

    /// A kernel that blurs an image has ordered, plausible timestamps.
    fn image_filter(rig: &Rig) -> Finding {
        let source = "kernel void check(global uchar4 *out, read_only image2d_t image) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            float4 sum = read_imagef(image, nearest, at);
            for (int i = 0; i < 9; i++) {
                sum += read_imagef(image, nearest, at + (int2)(i % 3, i / 3) - 1);
            }
            out[at.y * get_global_size(0) + at.x] = convert_uchar4_sat_rte(sum * 25.5f);
        }";
        let ([width, height], data) = (SQUARE, scrambled_bytes(TEXELS));
        let near = |at: usize, step: usize, extent| (at + step).clamp(1, extent) - 1;
        let blurred = (0..data.len()).map(|byte| {
            let (x, y) = (byte / 4 % width, byte / 4 / width);
            let around = (0..9).map(|i| near(y, i / 3, height) * width + near(x, i % 3, width));
            let sum: u32 = around.map(|texel| u32::from(data[4 * texel + byte % 4])).sum();
            ((sum + u32::from(data[byte]) + 5) / 10) as u8
        });
        filters(rig.profiled()?, source, &SQUARE, &data, &Vec::from_iter(blurred))
    }

    /// A 3-D launch over a 256 x 128 x 32 image, which a driver may split into passes, has one
    /// event with ordered, plausible timestamps, and covers every texel.
    fn multipass(rig: &Rig) -> Finding {
        let source = "kernel void check(global uchar4 *out, read_only image3d_t image) {
            int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
            float4 texel = read_imagef(image, nearest, at);
            out[(at.z * 128 + at.y) * 256 + at.x] = convert_uchar4(texel * 255);
        }";
        rig.need_images()?;
        need(rig.limit(CL_DEVICE_IMAGE3D_MAX_DEPTH)? >= 32, "the device has no 3-D images")?;
        let data = scrambled_bytes(256 * 128 * 32);
        filters(rig.profiled()?, source, &[256, 128, 32], &data, &data)
    }

    /// On an in-order queue, a command starts no earlier than the one before it ends.
    fn in_order(rig: &Rig) -> Finding {
        let (rig, (kernel, _)) = (rig.profiled()?, looping(rig, 1, 50_000)?);
        let first = rig.launch(kernel, &Grid::single())?;
        let second = Times::of(&rig.launch(kernel, &Grid::single())?)?;
        at_least("the second's START", Times::of(&first)?.end, second.start)
    }

    /// Timestamps are on the clock that clGetDeviceAndHostTimer reads.
    fn timebase(rig: &Rig) -> Finding {
        let has_clock = rig.version()? >= [2, 1]
            && rig.device.platform.query(CL_PLATFORM_HOST_TIMER_RESOLUTION)?.number() != 0;
        need(has_clock, "the host cannot read the device's clock")?;
        let (rig, (kernel, _)) = (rig.profiled()?, looping(rig, 1, 1)?);
        let (gate, before) = (rig.gate()?, rig.clock()?);
        let launch = rig.launch_after(&[&gate.event], kernel, &Grid::single())?;
        let queued = rig.clock()?;
        gate.open()?;
        let (times, after) = (Times::of(&launch)?, rig.clock()?);
        let expected = format!("QUEUED from {before} to {queued}, and END by {after}");
        expect((before..=queued).contains(&times.queued) && times.end <= after, expected, times)
    }

    /// The event of a queue that does not profile gives CL_PROFILING_INFO_NOT_AVAILABLE.
    fn not_enabled(rig: &Rig) -> Finding {
        let write = rig.sibling(0)?.write(rig.zeros(1)?, 0, &[1u32])?;
        write.wait()?;
        refused(CL_PROFILING_INFO_NOT_AVAILABLE, end_of(&write))
    }

    /// A command that has not completed gives CL_PROFILING_INFO_NOT_AVAILABLE.
    fn not_complete(rig: &Rig) -> Finding {
        let (rig, (kernel, _), gate) = (rig.profiled()?, looping(rig, 1, 1)?, rig.gate()?);
        let launch = rig.launch_after(&[&gate.event], kernel, &Grid::single())?;
        let early = end_of(&launch);
        gate.open()?;
        launch.wait()?;
        refused(CL_PROFILING_INFO_NOT_AVAILABLE, early)
    }
);

fn end_of(event: &Event) -> Finding<u64> {
    Ok(event.timestamp(CL_PROFILING_COMMAND_END)?)
}
