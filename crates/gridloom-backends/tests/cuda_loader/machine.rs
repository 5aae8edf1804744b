//! Sets up a machine with chosen CUDA libraries: a child process with a folder of them as its
//! library path.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::{env, fs, thread};

const CHILD: &str = "GRIDLOOM_TEST_CHILD";

/// Every file that the loader may ask for.
const FILES: [&str; 8] = [
    "libcuda.so.1",
    "libnvrtc.so.13",
    "libnvrtc.so.12",
    "libnvrtc.so",
    "libcublas.so.13",
    "libcublas.so.12",
    "libcufft.so.12",
    "libcufft.so.11",
];

/// A library that is built from a file in `mocks/`, which documents its macros.
pub struct Mock {
    file: String,
    source: &'static str,
    macros: Vec<String>,
}

impl Mock {
    fn new(file: String, source: &'static str, macros: &str) -> Self {
        Self { file, source, macros: macros.split(' ').map(str::to_owned).collect() }
    }

    /// Defines one more macro.
    pub fn with(mut self, definition: &str) -> Self {
        self.macros.push(definition.into());
        self
    }

    pub fn named(self, file: &str) -> Self {
        Self { file: file.into(), ..self }
    }

    fn build(&self, folder: &Path) {
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-Wall", "-Werror", "-xc", "-", "-o"]);
        cc.arg(folder.join(&self.file)).args(self.macros.iter().map(|it| format!("-D{it}")));
        let mut cc = cc.stdin(Stdio::piped()).spawn().expect("cc is installed");
        cc.stdin.take().unwrap().write_all(self.source.as_bytes()).unwrap();
        assert!(cc.wait().unwrap().success(), "{} did not build", self.file);
    }
}

/// A driver for a version of CUDA, with one GPU of a compute capability such as 90.
pub fn driver([major, minor]: [u32; 2], capability: u32) -> Mock {
    let macros = format!("VERSION={} CAPABILITY={capability}", major * 1000 + minor * 10);
    Mock::new("libcuda.so.1".into(), include_str!("mocks/driver.c"), &macros)
}

pub fn nvrtc([major, minor]: [u32; 2], architectures: &str) -> Mock {
    let macros = format!("MAJOR={major} MINOR={minor} ARCHITECTURES={architectures}");
    Mock::new(format!("libnvrtc.so.{major}"), include_str!("mocks/nvrtc.c"), &macros)
}

/// The cuBLAS or cuFFT of a major release of CUDA.
pub fn maths(file: &str, release: u32) -> Mock {
    Mock::new(file.into(), include_str!("mocks/maths.c"), &format!("RELEASE={release}"))
}

/// The real NVRTC 12 and 13, as `scripts/install-drivers` leaves them.
pub fn real_nvrtcs() -> [PathBuf; 2] {
    let default = || env::home_dir().unwrap().join(".cache/gridloom-drivers");
    let root = env::var_os("GRIDLOOM_DRIVERS").map_or_else(default, PathBuf::from);
    ["nvrtc12/nvidia/cuda_nvrtc/lib/libnvrtc.so.12", "nvrtc/nvidia/cu13/lib/libnvrtc.so.13"]
        .map(|file| root.join(file))
}

/// Runs `child` where only `mocks` are installed, and gives the lines that they logged.
///
/// The child process runs the calling test again, so a test can call this only once.
pub fn on_machine(mocks: &[Mock], child: impl FnOnce()) -> Vec<String> {
    on_machine_with(mocks, &[], child)
}

/// [`on_machine`], with some real libraries too.
pub fn on_machine_with(mocks: &[Mock], real: &[PathBuf], child: impl FnOnce()) -> Vec<String> {
    const FINISHED: &str = "the child finished";
    if env::var_os(CHILD).is_some() {
        child();
        println!("{FINISHED}");
        process::exit(0);
    }

    // A file that cannot be loaded ends the search, and so hides any that this system has.
    let folder = tempfile::tempdir().unwrap();
    for file in FILES.iter().filter(|file| !real.iter().any(|path| path.ends_with(file))) {
        fs::write(folder.path().join(file), "").unwrap();
    }
    mocks.iter().for_each(|mock| mock.build(folder.path()));
    let real_folders = real.iter().map(|path| {
        assert!(path.exists(), "{} is missing: run scripts/install-drivers", path.display());
        path.parent().unwrap()
    });
    let path = env::join_paths([folder.path()].into_iter().chain(real_folders)).unwrap();

    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", "--nocapture", "--include-ignored", thread::current().name().unwrap()])
        .env(CHILD, "1")
        .env("LD_LIBRARY_PATH", path)
        .env_remove("GRIDLOOM_LIMITS")
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    let finished = String::from_utf8_lossy(&output.stdout).contains(FINISHED);
    assert!(output.status.success() && finished, "{}\n{log}", output.status);
    log.lines().map(str::to_owned).collect()
}
