//! Builds OpenCL C, and asks the driver about its kernels' parameters.

use std::ffi::CString;
use std::fs::File;
use std::sync::Arc;

use cl3::kernel::*;

use super::sampler_order::has_parameter_after_constant;
use crate::foreign::{Declared, Parameter, Passing, Source, c_string};
use crate::images::Access;
use crate::opencl::api::{Context, Device, Kernel, Outcome, Program};
use crate::opencl::compiler::build_program;
use crate::opencl::describe::Description;
use crate::{DriverBug, Error, Result};

/// A program's text, with all that it takes to build it.
pub struct OpenClText {
    context: Arc<Context>,
    device: Device,
    code: String,
    options: CString,
    /// The folders that the options name by an [`alias`].
    _aliased: Vec<File>,
}

impl OpenClText {
    pub fn new(
        context: &Arc<Context>,
        description: &Description,
        code: &str,
        source: &Source,
    ) -> Result<Self> {
        c_string(code, "the source")?;
        if description.info.bugs.has(DriverBug::AbortsOnSamplerOrder)
            && has_parameter_after_constant(code)
        {
            let reason = "its compiler crashes if a kernel with a `sampler_t` parameter follows \
                          a use of a constant sampler: put that kernel first";
            return Err(Error::Unsupported(reason.into()));
        }
        let mut options = vec!["-cl-kernel-arg-info".to_owned()];
        let mut aliased = Vec::new();
        for folder in &source.folders {
            let needs_alias = description.info.bugs.has(DriverBug::LosesQuotedPaths)
                && folder.contains(char::is_whitespace);
            let (path, open) = needs_alias.then(|| alias(folder)).flatten().unzip();
            options.push(include_option(path.as_ref().unwrap_or(folder))?);
            aliased.extend(open);
        }
        options.extend_from_slice(&source.options);
        Ok(Self {
            context: context.clone(),
            device: description.device,
            code: code.to_owned(),
            options: c_string(&options.join(" "), "an option")?,
            _aliased: aliased,
        })
    }

    /// Builds the text with `appendix` after it.
    pub fn build(&self, appendix: &str) -> Result<Program> {
        let text = format!("{}\n\n{appendix}", self.code);
        let mut program = Program::from_source(&self.context, &text)?;
        build_program(&mut program, self.device, &self.options).map(|()| program)
    }

    pub fn parameters(&self, kernel: &Kernel, count: usize) -> Vec<Parameter> {
        let mut parameters: Vec<_> =
            (0..count).map(|index| reported(kernel, index).unwrap_or_default()).collect();
        let unmeasured = (parameters.iter_mut())
            .filter(|it| it.passing == Passing::Value && it.ty.bytes.is_none())
            .map(|parameter| &mut parameter.ty);
        if let Err(error) = self.measure(unmeasured.collect()) {
            tracing::debug!(%error, "cannot learn the sizes of a kernel's parameters");
        }
        parameters
    }

    /// Finds the sizes of the program's own types, which no query gives and not every driver
    /// checks. Each becomes the required group of an empty kernel, so nothing has to run.
    fn measure(&self, types: Vec<&mut Declared>) -> Result<()> {
        if types.is_empty() {
            return Ok(());
        }
        let name = |index| format!("gridloom_size_{index}");
        let probes = types.iter().enumerate().map(|(index, ty)| {
            let attribute = format!("reqd_work_group_size(sizeof({}), 1, 1)", ty.name);
            format!("__attribute__(({attribute})) kernel void {}(int unused) {{}}\n", name(index))
        });
        let program = self.build(&probes.collect::<String>())?;
        for (index, ty) in types.into_iter().enumerate() {
            let probe = Kernel::new(&program, &c_string(&name(index), "the name")?)?;
            let group = probe.query(self.device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?.sizes();
            ty.bytes = group.first().copied().filter(|&bytes| bytes > 0);
        }
        Ok(())
    }
}

/// Another path to a folder, with no spaces in it, that is good while the file stays open.
#[cfg(target_os = "linux")]
fn alias(folder: &str) -> Option<(String, File)> {
    let open = File::open(folder).ok()?;
    Some((format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&open)), open))
}

#[cfg(not(target_os = "linux"))]
fn alias(_: &str) -> Option<(String, File)> {
    None
}

/// Quoted only if it must be, since not every driver understands quotes.
fn include_option(folder: &str) -> Result<String> {
    if folder.contains('"') {
        let reason = format!("OpenCL has no way to write the quote in the path `{folder}`");
        return Err(Error::InvalidInput(reason));
    }
    let quote = if folder.contains(char::is_whitespace) { "\"" } else { "" };
    Ok(format!("-I {quote}{folder}{quote}"))
}

fn reported(kernel: &Kernel, index: usize) -> Outcome<Parameter> {
    let query = |name| kernel.query_parameter(index, name);
    let (name, type_name) =
        (query(CL_KERNEL_ARG_NAME)?.text(), query(CL_KERNEL_ARG_TYPE_NAME)?.text());
    let number = |name| query(name).map(|answer| answer.number() as u32);
    let qualifiers = number(CL_KERNEL_ARG_TYPE_QUALIFIER)?;
    // Only images and pipes have an access qualifier.
    let access = match number(CL_KERNEL_ARG_ACCESS_QUALIFIER)? {
        CL_KERNEL_ARG_ACCESS_READ_ONLY => Some(Access::ReadOnly),
        CL_KERNEL_ARG_ACCESS_WRITE_ONLY => Some(Access::WriteOnly),
        CL_KERNEL_ARG_ACCESS_READ_WRITE => Some(Access::ReadWrite),
        _ => None,
    };
    if let Some(access) = access {
        let (passing, type_name) = match qualifiers & CL_KERNEL_ARG_TYPE_PIPE {
            0 => image(&type_name, access),
            _ => (Passing::Object, format!("pipe {type_name}")),
        };
        return Ok(Parameter { name, passing, ty: Declared::named(&type_name) });
    }
    let is_const = qualifiers & CL_KERNEL_ARG_TYPE_CONST != 0;
    let passing = match number(CL_KERNEL_ARG_ADDRESS_QUALIFIER)? {
        _ if type_name == "sampler_t" => Passing::Sampler,
        _ if type_name == "queue_t" => Passing::Object,
        CL_KERNEL_ARG_ADDRESS_GLOBAL if !is_const => Passing::MutableGlobal,
        CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT => Passing::Global,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Passing::Local,
        _ => Passing::Value,
    };
    let ty = Declared::named(type_name.strip_suffix('*').unwrap_or(&type_name).trim_end());
    Ok(Parameter { name, passing, ty })
}

/// How an image of this type is passed, and the type's name with its qualifier.
fn image(type_name: &str, access: Access) -> (Passing, String) {
    // The name is as it was declared, so it may have the qualifier already.
    let bare = type_name.trim_end_matches(['*', ' ']).rsplit(' ').next().unwrap_or(type_name);
    let passing = match bare {
        "image2d_t" => Passing::Image { rank: 2, access },
        "image3d_t" => Passing::Image { rank: 3, access },
        // Even a `typedef` of those: it hides the rank, and PoCL's kernels read garbage from it.
        _ => Passing::Object,
    };
    (passing, format!("{access} {bare}"))
}
