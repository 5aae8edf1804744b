//! Programs in CUDA C that gridloom did not write.
//!
//! CUDA has no query for the types of a kernel's parameters, and knows a C++ kernel only by its
//! mangled name. So looking a kernel up compiles its program again with `signature.cuh` after it,
//! and has NVRTC mangle two names: the kernel's, and one that spells out its parameters.

use std::sync::Arc;

use super::api::{Context, Function, Module};
use super::compiler::Compiler;
use super::describe::Description;
use super::launch::with_shared_memory;
use crate::foreign::{self, Code, Declared, Parameter, Passing, Source, c_string};
use crate::{Error, Result};

struct Built {
    context: Arc<Context>,
    description: Description,
    text: Text,
    module: Arc<Module>,
}

/// A program's text, with all that it takes to compile it.
struct Text {
    compiler: Compiler,
    code: String,
    options: Vec<String>,
}

/// What compiling a program for one of its kernels gives.
struct Found {
    image: Vec<u8>,
    mangled: String,
    parameters: Vec<Parameter>,
}

pub fn build(
    context: &Arc<Context>,
    description: &Description,
    source: &Source,
) -> Result<Box<dyn foreign::Module>> {
    let text = Text::new(&description.compiler, source)?;
    let (image, _) = text.compile("", &[]).map_err(explain_byte_order_mark)?;
    // SAFETY: the image is NVRTC's.
    let module = unsafe { Module::load(context, &image) }?;
    Ok(Box::new(Built { context: context.clone(), description: description.clone(), text, module }))
}

/// NVRTC's own complaint points at a character that cannot be seen.
fn explain_byte_order_mark(error: Error) -> Error {
    match error {
        Error::Compile(log) if log.contains('\u{feff}') => Error::Compile(format!(
            "NVRTC cannot read a header that starts with a byte order mark: save it without\n{log}"
        )),
        other => other,
    }
}

impl foreign::Module for Built {
    fn kernel(&self, name: &str) -> Result<foreign::Kernel> {
        let Found { image, mangled, parameters } = self.text.find(name)?;
        let mangled = c_string(&mangled, "the name")?;
        // Kernels share the program's variables, but for a template that only the lookup asked for.
        let function = Function::of(&self.module, &mangled).or_else(|_| {
            // SAFETY: the image is NVRTC's.
            unsafe { Function::load(&self.context, &image, &mangled) }
        })?;
        let (program, local_bytes) =
            with_shared_memory(function, &self.description, parameters.len())?;
        Ok(foreign::Kernel { program, parameters, required_group: None, local_bytes })
    }
}

impl Text {
    fn new(compiler: &Compiler, source: &Source) -> Result<Self> {
        let Code::CudaC(code) = &source.code else {
            return Err(Error::Unsupported("it takes CUDA C".into()));
        };
        let folders = source.folders.iter().map(|folder| format!("--include-path={folder}"));
        let options = [compiler.target()].into_iter().chain(folders).chain(source.options.clone());
        Ok(Self { compiler: compiler.clone(), code: code.clone(), options: options.collect() })
    }

    fn compile(&self, appendix: &str, names: &[&str]) -> Result<(Vec<u8>, Vec<String>)> {
        self.compiler.compile_with(&format!("{}\n\n{appendix}", self.code), &self.options, names)
    }

    fn find(&self, name: &str) -> Result<Found> {
        let signature = format!("gridloom_spell<decltype(gridloom_signature({name}))>");
        let (image, mut names) =
            match self.compile(include_str!("signature.cuh"), &[name, &signature]) {
                // The program compiled before, so the first error is about the name.
                Err(Error::Compile(log)) => {
                    let first = log.lines().find_map(|line| Some(line.split_once("error: ")?.1));
                    Err(Error::InvalidInput(first.unwrap_or(&log).into()))
                }
                compiled => compiled,
            }?;
        let parameters = parameters(&names[1]);
        Ok(Found { image, mangled: names.swap_remove(0), parameters })
    }
}

/// Reads the numbers of `signature.cuh`, each of which is mangled as `Ly`, digits and `E`.
fn parameters(mangled: &str) -> Vec<Parameter> {
    let numbers = mangled.split("Ly").filter_map(|rest| rest.split_once('E')?.0.parse().ok());
    numbers.map(parameter).collect()
}

fn parameter(number: usize) -> Parameter {
    let (bytes, class) = (number / 100, number / 10 % 10);
    let passing = [Passing::Value, Passing::Global, Passing::MutableGlobal][number % 10];
    let sign = if class == 2 { "u" } else { "" };
    let ty = match (class, bytes) {
        (_, 0) => Declared::named("void"),
        (1 | 2, 1) => Declared::named(&format!("{sign}char")),
        (1 | 2, 2) => Declared::named(&format!("{sign}short")),
        (1 | 2, 4) => Declared::named(&format!("{sign}int")),
        (1 | 2, 8) => Declared::named(&format!("{sign}long")),
        (3, 4) => Declared::named("float"),
        (3, 8) => Declared::named("double"),
        _ => Declared { name: "struct".into(), scalars: &[], bytes: Some(bytes) },
    };
    Parameter { name: String::new(), passing, ty }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNELS: &str = "
        struct Pair { int a; double b; };
        struct Unknown;
        extern \"C\" __global__ void plain(const float *__restrict__, unsigned long long *, int,
                                           Pair, bool, const void *, Unknown *) {}
        namespace inner { template <class T> __global__ void generic(T *, T) {} }
        __global__ void bare() {}";

    fn find(name: &str) -> Result<Found> {
        let source = Source { code: Code::CudaC(KERNELS.into()), options: vec![], folders: vec![] };
        Text::new(&Compiler::new(90, None)?, &source)?.find(name)
    }

    #[test]
    #[ignore = "needs NVRTC"]
    fn needs_nvrtc_which_spells_out_the_parameters_of_c_and_cpp_kernels() {
        use Passing::*;
        let plain = [
            (Global, "float", Some(4)),
            (MutableGlobal, "ulong", Some(8)),
            (Value, "int", Some(4)),
            (Value, "struct", Some(16)),
            (Value, "uchar", Some(1)),
            (Global, "void", None),
            (MutableGlobal, "void", None),
        ];
        let generic = [(MutableGlobal, "double", Some(8)), (Value, "double", Some(8))];
        for (name, mangled, expected) in [
            ("plain", "plain", &plain[..]),
            ("inner::generic<double>", "_ZN5inner7genericIdEEvPT_S1_", &generic),
            ("bare", "_Z4barev", &[]),
        ] {
            let found = find(name).unwrap();
            let seen = found.parameters.iter().map(|it| (it.passing, &*it.ty.name, it.ty.bytes));
            assert_eq!((&*found.mangled, &*seen.collect::<Vec<_>>()), (mangled, expected));
        }
        assert!(matches!(find("absent"), Err(Error::InvalidInput(_))));
    }
}
