//! What reaches the libraries, and what becomes of their results.

use std::ffi::c_void;
use std::{ptr, thread};

use gridloom_backends::{
    Argument, Backend, BinaryCache, Command, Dispatch, Error, Matmul, MatrixStrides, Numeric,
    Place, Program, Result, Task,
};

use crate::machine::{Mock, driver, maths, on_machine};
use crate::{HOPPER, PASCAL, compile_fill, fill, nvrtc_12, nvrtc_13, open_gpu};

/// Runs `work` on a new thread, where no context is current until the back end makes it so.
fn on_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

/// A launch with `value`, a copy of 8 bytes and a fill of 4.
fn commands(gpu: &dyn Backend, fill: &Program, value: u32) -> [Command; 3] {
    let [from, to] = [(); 2].map(|()| gpu.allocate(4096).unwrap());
    let arguments =
        vec![Argument::Value(value.to_ne_bytes()[..].into()), Argument::Buffer(to.clone())];
    let (program, arguments) = (fill.clone(), arguments.into());
    [
        Command::Dispatch(Dispatch::new(program, arguments, [2, 3, 4], [5, 6, 7])),
        Command::Copy { from, from_offset: 0, to: to.clone(), to_offset: 0, bytes: 8 },
        Command::Zero { buffer: to, offset: 0, bytes: 4 },
    ]
}

#[test]
fn data_moves_on_any_thread() {
    let log = on_machine(&[driver([13, 0], HOPPER), nvrtc_13()], || {
        let gpu = open_gpu();
        let [from, to] = [(); 2].map(|()| on_new_thread(|| gpu.allocate(6).unwrap()));
        let copy = Command::Copy {
            from: from.clone(),
            from_offset: 1,
            to: to.clone(),
            to_offset: 0,
            bytes: 5,
        };
        let commands = [copy, Command::Zero { buffer: to.clone(), offset: 1, bytes: 2 }];
        let mut seen = [0; 5];
        // SAFETY: each range lies in its buffer.
        let later = unsafe {
            on_new_thread(|| gpu.write(&from, 0, &[1, 2, 3, 4, 5, 6])).unwrap();
            on_new_thread(|| gpu.submit(&commands)).unwrap();
            on_new_thread(|| gpu.read(&to, 0, &mut seen)).unwrap();
            on_new_thread(|| gpu.read_later(&to, 3, 2)).unwrap()
        };
        assert_eq!(seen, [2, 0, 0, 5, 6]);
        assert_eq!(on_new_thread(|| later.wait()).unwrap(), [5, 6]);
        on_new_thread(|| drop((commands, from, to, gpu)));
    });
    assert_eq!(log, [""; 0]);
}

#[test]
fn a_driver_for_12_0_launches_times_and_replays() {
    let log = on_machine(&[driver([12, 0], HOPPER), nvrtc_12()], || {
        let gpu = open_gpu();
        let fill = on_new_thread(|| compile_fill(&*gpu));
        let [first, second] = [8, 9].map(|value| commands(&*gpu, &fill, value));
        let second = [second[0].clone(), first[1].clone(), first[2].clone()];
        // SAFETY: the arguments match the kernel, and each range lies in its buffer.
        unsafe {
            let timer = on_new_thread(|| gpu.timed(&mut || gpu.submit(&first))).unwrap();
            on_new_thread(|| timer.expect("it has timestamps").wait()).unwrap();
            let mut graph = on_new_thread(|| gpu.record(&first)).unwrap().expect("it has graphs");
            on_new_thread(|| graph.replay(&second)).unwrap();
        }
    });
    let expected = [
        "launched 2x3x4 of 5x6x7 with 8",
        "recorded 2 of 5 with 8",
        "recorded a copy of 8",
        "recorded a fill of 4",
        "patched 2 of 5 with 9",
        "replayed",
    ];
    assert_eq!(log[1..], expected);
}

#[test]
fn a_driver_without_graphs_still_launches() {
    let log = on_machine(&[driver([12, 0], HOPPER).with("NO_GRAPHS"), nvrtc_12()], || {
        let gpu = open_gpu();
        let commands = commands(&*gpu, &compile_fill(&*gpu), 8);
        // SAFETY: the arguments match the kernel, and each range lies in its buffer.
        unsafe {
            assert!(gpu.record(&commands).unwrap().is_none());
            gpu.submit(&commands).unwrap();
        }
    });
    assert_eq!(log[1..], ["launched 2x3x4 of 5x6x7 with 8"]);
}

fn assert_sync_fails(code: &str, message: &str) {
    on_machine(&[driver([13, 2], HOPPER).with(code), nvrtc_13()], || {
        assert_eq!(open_gpu().sync().unwrap_err().to_string(), message);
    });
}

#[test]
fn a_new_result_code_is_named_by_the_driver() {
    let message = "cuStreamSynchronize failed with CUDA_ERROR_OF_A_LATER_RELEASE (code 917)";
    assert_sync_fails("SYNC=917", message);
}

#[test]
fn a_result_code_that_the_driver_cannot_name_is_given_by_number() {
    assert_sync_fails(
        "SYNC=12345",
        "cuStreamSynchronize failed with an unknown error (code 12345)",
    );
}

#[test]
fn a_kernel_that_the_watchdog_ends_loses_the_device() {
    on_machine(&[driver([13, 0], HOPPER).with("SYNC=702"), nvrtc_13()], || {
        let error = open_gpu().sync().unwrap_err().to_string();
        assert!(error.contains("is lost") && error.contains("code 702"), "{error}");
    });
}

#[test]
fn a_thread_keeps_its_own_context() {
    on_machine(&[driver([13, 0], HOPPER), nvrtc_13()], || {
        // SAFETY: the mock has these functions, and takes any pointer as a context.
        unsafe {
            let mock = libloading::Library::new("libcuda.so.1").unwrap();
            let set = mock.get::<extern "C" fn(*mut c_void) -> i32>("cuCtxSetCurrent").unwrap();
            let get =
                mock.get::<extern "C" fn(&mut *mut c_void) -> i32>("cuCtxGetCurrent").unwrap();
            let current = || {
                let mut context = ptr::null_mut();
                get(&mut context);
                context
            };
            let (gpu, own) = (open_gpu(), ptr::dangling_mut());
            set(own);
            gpu.submit(&commands(&*gpu, &compile_fill(&*gpu), 8)).unwrap();
            assert_eq!(current(), own);

            let interop = gpu.interop().unwrap();
            let entered = interop.enter().unwrap();
            assert_eq!(current(), interop.join().unwrap().context);
            drop(entered);
            assert_eq!(current(), own);
        }
    });
}

#[test]
fn the_key_of_a_cached_kernel_has_the_patch_level_of_nvrtc() {
    struct LogsKeys;

    impl BinaryCache for LogsKeys {
        fn load(&self, key: &str) -> Option<Vec<u8>> {
            eprintln!("{key}");
            None
        }

        fn store(&self, _: &str, _: &[u8]) {}
    }

    let log = on_machine(&[driver([13, 0], HOPPER), nvrtc_13().with("PATCH=88")], || {
        open_gpu().compile(&fill(), Some(&LogsKeys)).unwrap();
    });
    assert!(log.iter().any(|line| line.contains("V13.0.88")), "{log:?}");
}

#[test]
fn a_full_device_is_out_of_memory() {
    on_machine(&[driver([13, 0], HOPPER), nvrtc_13()], || {
        assert!(matches!(open_gpu().allocate(1 << 31), Err(Error::OutOfMemory)));
    });
}

/// Two products of 3x4 by 4x5 matrices.
fn product() -> Task {
    let dense = |rows, columns| MatrixStrides { batch: rows * columns, row: columns, column: 1 };
    let (left, right) = (dense(3, 4), dense(4, 5));
    Task::Matmul(Numeric::F32, Matmul { batch: 2, rows: 3, depth: 4, columns: 5, left, right })
}

fn run(gpu: &dyn Backend, task: &Task) -> Result<()> {
    let buffers: Vec<_> = task.reach().iter().map(|&bytes| gpu.allocate(bytes).unwrap()).collect();
    let places: Vec<_> = buffers.iter().map(|buffer| Place { buffer, offset: 0 }).collect();
    // SAFETY: each place has its own buffer, as long as the task reaches.
    unsafe { gpu.call_library(task, &places) }
}

/// Both releases of NVRTC, with a driver for 13.
fn with_nvrtcs(capability: u32, libraries: impl IntoIterator<Item = Mock>) -> Vec<Mock> {
    [driver([13, 0], capability), nvrtc_12(), nvrtc_13()].into_iter().chain(libraries).collect()
}

fn cublas(release: u32) -> Mock {
    maths(&format!("libcublas.so.{release}"), release)
}

fn assert_libraries_are_of(release: u32, capability: u32) {
    let log = on_machine(&with_nvrtcs(capability, [cublas(12), cublas(13)]), || {
        let gpu = open_gpu();
        assert_eq!(gpu.info().cuda_release, Some(release));
        assert_eq!(gpu.library_for(&product()), Some("cuBLAS"));
        run(&*gpu, &product()).unwrap();
    });
    assert_eq!(log, [format!("CUDA {release} multiplied 2 of 5x3x4")]);
}

#[test]
fn nvrtc_13_brings_the_libraries_of_13() {
    assert_libraries_are_of(13, HOPPER);
}

#[test]
fn nvrtc_12_brings_the_libraries_of_12() {
    assert_libraries_are_of(12, PASCAL);
}

#[test]
fn the_libraries_of_another_release_are_not_used() {
    on_machine(&with_nvrtcs(PASCAL, [cublas(13)]), || {
        assert_eq!(open_gpu().library_for(&product()), None);
    });
}

#[test]
fn the_codes_of_a_library_are_not_taken_for_those_of_the_driver() {
    // To the driver, 2 means that it is out of memory.
    on_machine(&with_nvrtcs(HOPPER, [cublas(13).with("STATUS=2")]), || {
        assert_eq!(
            run(&*open_gpu(), &product()).unwrap_err().to_string(),
            "cublasGemmStridedBatchedEx failed with CUBLAS_STATUS_OF_THE_MOCK (code 2)"
        );
    });
}
