//! Safe access to the devices. Each test keeps the promises that a back end asks of its caller.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use bytemuck::Pod;
use gridloom_backends::{
    Argument, Backend, Buffer, Candidate, Command, Dispatch, Info, Program, cuda, opencl,
};
use gridloom_ir::{
    Access, BinaryOp, Builder, Constant, Kernel, Memory, NativeQuery, Op, ParamKind, Scalar, Type,
    Value,
};

pub struct Device(pub Arc<dyn Backend>);

/// The CUDA and OpenCL devices that are found.
pub fn drivers() -> impl Iterator<Item = Candidate> {
    cuda::survey().devices.into_iter().chain(opencl::survey().devices)
}

/// Runs `test` on each driver's device in turn, alone on its queue. Fails if there is none.
#[track_caller]
pub fn each_device(test: impl Fn(&Device)) {
    each_device_with("a driver", |_| true, test);
}

/// Like [`each_device`], for the devices that have what the test needs.
#[track_caller]
pub fn each_device_with(need: &str, has_it: impl Fn(&Info) -> bool, test: impl Fn(&Device)) {
    static DEVICES: LazyLock<Vec<Mutex<Device>>> = LazyLock::new(|| {
        drivers().map(|candidate| Mutex::new(Device((candidate.open)().unwrap()))).collect()
    });
    let mut tested = 0;
    for device in DEVICES.iter() {
        let device = device.lock().unwrap_or_else(PoisonError::into_inner);
        let info = device.0.info();
        if has_it(info) {
            eprintln!("on {} ({})", info.name, info.platform);
            test(&device);
            tested += 1;
        }
    }
    assert!(tested > 0, "this test needs {need}, and no device has that");
}

impl Device {
    pub fn compile(&self, kernel: &Kernel) -> Program {
        let compiled = self.0.compile(kernel, None);
        compiled.unwrap_or_else(|error| panic!("{error}\n{}", self.0.source(kernel).unwrap()))
    }

    pub fn upload<T: Pod>(&self, data: &[T]) -> Buffer {
        let buffer = self.0.allocate(size_of_val(data)).unwrap();
        // SAFETY: the buffer is as long as the data.
        unsafe { self.0.write(&buffer, 0, bytemuck::cast_slice(data)) }.unwrap();
        buffer
    }

    pub fn read<T: Pod>(&self, buffer: &Buffer, len: usize) -> Vec<T> {
        let mut data = vec![T::zeroed(); len];
        // SAFETY: the test's promise.
        unsafe { self.0.read(buffer, 0, bytemuck::cast_slice_mut(&mut data)) }.unwrap();
        data
    }

    pub fn submit(&self, commands: &[Command]) {
        // SAFETY: the test's promise.
        unsafe { self.0.submit(commands) }.unwrap();
    }

    /// Runs a kernel whose last parameter is `output`, and gives that afterwards.
    pub fn run<T: Pod>(
        &self,
        kernel: &Kernel,
        mut arguments: Vec<Argument>,
        [groups, group]: [usize; 2],
        output: &[T],
    ) -> Vec<T> {
        let buffer = self.upload(output);
        arguments.push(Argument::Buffer(buffer.clone()));
        self.submit(&[dispatch(&self.compile(kernel), arguments, [groups, group])]);
        self.read(&buffer, output.len())
    }

    pub fn input<T: Pod>(&self, data: &[T]) -> Argument {
        Argument::Buffer(self.upload(data))
    }
}

pub fn dispatch(program: &Program, arguments: Vec<Argument>, sizes: [usize; 2]) -> Command {
    let [groups, group] = sizes.map(|size| [size, 1, 1]);
    let (program, arguments) = (program.clone(), arguments.into());
    Command::Dispatch(Dispatch::new(program, arguments, groups, group))
}

pub fn value<T: Pod>(value: T) -> Argument {
    Argument::Value(bytemuck::bytes_of(&value).into())
}

pub fn bytes(constant: &Constant) -> Vec<u8> {
    let mut bytes = constant.bits().to_le_bytes()[..constant.scalar().size()].to_vec();
    if cfg!(target_endian = "big") {
        bytes.reverse();
    }
    bytes
}

pub fn buffer(b: &mut Builder, element: impl Into<Type>, access: Access) -> Memory {
    let kind = ParamKind::Buffer { element: element.into(), access, rank: None, windowed: false };
    Memory::Param(b.param("buffer", kind))
}

pub fn id(b: &mut Builder, query: NativeQuery) -> Value {
    b.define(Scalar::U64, Op::Native(query, 0))
}

/// Stores `values`, each cast to `u64`, as the item's row of a new last parameter.
pub fn output_row(b: &mut Builder, values: &[Value]) {
    let output = buffer(b, Scalar::U64, Access::Disjoint);
    let item = id(b, NativeQuery::GlobalId);
    let row = b.binary_with(BinaryOp::Mul, item, values.len() as i128);
    for (column, &value) in values.iter().enumerate() {
        let index = b.binary_with(BinaryOp::Add, row, column as i128);
        let value = b.cast(value, Scalar::U64);
        b.store(output, index, value);
    }
}

/// `x[global id] += amount`, on `u32`.
pub fn add_kernel() -> Kernel {
    let mut b = Builder::new("add");
    let amount = b.param("amount", ParamKind::Value(Scalar::U32.into()));
    let x = buffer(&mut b, Scalar::U32, Access::Disjoint);
    let (item, amount) =
        (id(&mut b, NativeQuery::GlobalId), b.define(Scalar::U32, Op::Param(amount, 0)));
    let old = b.load(Scalar::U32, x, item);
    let new = b.binary(BinaryOp::Add, old, amount);
    b.store(x, item, new);
    b.finish()
}

/// A dispatch of [`add_kernel`].
pub fn add(program: &Program, amount: u32, x: &Buffer, sizes: [usize; 2]) -> Command {
    dispatch(program, vec![value(amount), Argument::Buffer(x.clone())], sizes)
}
