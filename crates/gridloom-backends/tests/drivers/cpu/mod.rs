//! Systematic tests of the CPU device on each instruction set, aimed at a code generator's
//! mistakes. Every buffer lies against a guard page, so a stray access ends the process.

mod accesses;
mod collectives;
mod corners;
mod edges;
mod operations;
mod sheet;

use gridloom_backends::{Argument, Buffer, Candidate, Command, Dispatch, cpu};
use gridloom_ir::analysis::{Stage, verify};
use gridloom_ir::{Access, Builder, Constant, Memory, Op, ParamKind, Scalar, Value};

use crate::harness::{Device, buffer, bytes};

const SCALARS: [Scalar; 11] = {
    use Scalar::*;
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
};

fn devices() -> Vec<Device> {
    let open = |candidate: Candidate| Device((candidate.open)().unwrap());
    cpu::on_each_instruction_set(3).map(open).collect()
}

/// A lowered kernel that is built together with its arguments.
struct Launch {
    b: Builder,
    /// The elements of each parameter.
    arguments: Vec<Vec<Constant>>,
}

/// The arguments of a [`Launch`] after it has run.
struct Results<'a> {
    device: &'a Device,
    launch: &'a Launch,
    buffers: Vec<Option<Buffer>>,
}

impl Launch {
    fn new(name: &str) -> Self {
        Self { b: Builder::new(name), arguments: Vec::new() }
    }

    fn buffer(&mut self, access: Access, elements: Vec<Constant>) -> Memory {
        let scalar = elements[0].scalar();
        self.arguments.push(elements);
        buffer(&mut self.b, scalar, access)
    }

    fn elements_mut(&mut self, buffer: Memory) -> &mut Vec<Constant> {
        &mut self.arguments[position(buffer)]
    }

    fn parameter(&mut self, argument: Constant) -> Value {
        self.arguments.push(vec![argument]);
        let id = self.b.param("value", ParamKind::Value(argument.scalar().into()));
        self.b.define(argument.scalar(), Op::Param(id, 0))
    }

    fn run<'a>(&'a self, device: &'a Device, groups: usize, group: [usize; 3]) -> Results<'a> {
        let kernel = self.b.kernel();
        verify(kernel, Stage::Lowered).unwrap();
        let (mut arguments, mut buffers) = (Vec::new(), Vec::new());
        for (param, elements) in kernel.params.iter().zip(&self.arguments) {
            let data: Vec<_> = elements.iter().flat_map(bytes).collect();
            let is_buffer = matches!(param.kind, ParamKind::Buffer { .. });
            let buffer = is_buffer.then(|| device.upload(&data));
            arguments.push(buffer.clone().map_or(Argument::Value(data.into()), Argument::Buffer));
            buffers.push(buffer);
        }
        let (program, arguments) = (device.0.compile(kernel, None).unwrap(), arguments.into());
        let groups = [groups, 1, 1];
        device.submit(&[Command::Dispatch(Dispatch::new(program, arguments, groups, group))]);
        Results { device, launch: self, buffers }
    }
}

impl Results<'_> {
    /// The bits of each element of a buffer. A `bool` is its whole byte.
    fn bits(&self, buffer: Memory) -> Vec<u64> {
        fn read<T: bytemuck::Pod + Into<u64>>(on: &Device, from: &Buffer, len: usize) -> Vec<u64> {
            on.read::<T>(from, len).into_iter().map(T::into).collect()
        }
        let elements = &self.launch.arguments[position(buffer)];
        let read = match elements[0].scalar().size() {
            1 => read::<u8>,
            2 => read::<u16>,
            4 => read::<u32>,
            _ => read::<u64>,
        };
        read(self.device, self.buffers[position(buffer)].as_ref().unwrap(), elements.len())
    }
}

fn position(buffer: Memory) -> usize {
    let Memory::Param(id) = buffer else { panic!("{buffer:?} is not a buffer") };
    id.0 as usize
}

fn is_nan(number: Constant) -> bool {
    number.as_float().is_some_and(f64::is_nan)
}

/// Whether `seen` has the bits of `expected`, or both are NaNs.
fn is_same(seen: u64, expected: Constant) -> bool {
    seen == expected.bits()
        || is_nan(expected) && is_nan(Constant::from_bits(expected.scalar(), seen))
}

/// `value as scalar`, for a float type.
fn float(scalar: Scalar, value: f64) -> Constant {
    if scalar == Scalar::F32 { (value as f32).into() } else { value.into() }
}
