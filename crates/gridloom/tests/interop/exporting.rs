//! The export's permanent format, and what it refuses.

use gridloom::export::{Export, Language};
use gridloom::foreign::Kernel;
use gridloom::prelude::*;
use gridloom::{Api, ErrorKind, Result};
use serde_json::Value as Json;

use crate::exported::*;
use crate::support::{assert_refused, each_driver, source};

fn parse(json: &str) -> Json {
    serde_json::from_str(json).unwrap()
}

/// Programs in the wild depend on these files. A field may be added to them; nothing may change.
#[test]
fn manifests_and_signatures_are_as_released() -> Result<()> {
    let mut signatures = String::new();
    for (export, golden) in [
        (export_spread(Language::OpenClC)?, include_str!("golden/spread_u64.cl.json")),
        (export_spread(Language::CudaC)?, include_str!("golden/spread_u64.cu.json")),
        (export_stamp(Language::OpenClC)?, include_str!("golden/stamp.cl.json")),
        (export_stamp(Language::CudaC)?, include_str!("golden/stamp.cu.json")),
    ] {
        let (mut manifest, mut golden) = (parse(export.manifest()), parse(golden));
        // Which checks remain is up to the optimiser.
        let [faults, released] = [&mut manifest, &mut golden].map(|it| it["faults"].take());
        assert_eq!(manifest, golden);
        let keys = |faults: &Json| Vec::from_iter(faults[0].as_object().unwrap().keys().cloned());
        assert_eq!(keys(&faults), keys(&released));

        let text = &export.source()[export.source().find(export.entry()).unwrap()..];
        signatures += &format!("{}\n", &text[..=text.find(')').unwrap()]);
    }
    assert!(signatures.lines().eq(include_str!("golden/signatures.txt").lines()), "{signatures}");
    Ok(())
}

#[kernel(fast_math)]
fn stamp(step: crate::support::Step, rng: &mut Rng, out: &mut View<f64, 2>) {
    out[[global_id(0), global_id(1)]] = rng.uniform::<f64>() * step.scale as f64;
}

fn export_stamp(language: Language) -> Result<Export> {
    let mut none = Array::zeros(&Device::cpu(), [0])?;
    stamp(STEP, &mut Generator::seeded(0), &mut none).export("stamp", 2, language)
}

fn build(device: &Device, export: fn(Language) -> Result<Export>) -> Result<Kernel> {
    let is_cuda = device.info().api() == Api::Cuda;
    let export = export(if is_cuda { Language::CudaC } else { Language::OpenClC })?;
    let manifest = parse(export.manifest());
    let options = manifest["options"].as_array().unwrap().iter().filter_map(Json::as_str);
    let source = options.fold(source(device, export.source()), |source, it| source.option(it));
    source.build(device)?.kernel(export.entry())
}

#[test]
#[ignore = "needs a driver"]
fn the_convention_for_arrays_and_faults_holds_in_both_languages() {
    each_driver(|device| {
        let (brushes, picks) =
            (Array::from_slice(device, &BRUSHES)?, Array::from_slice(device, &PICKS)?);
        let (mut canvas, mut fault) =
            (Array::<u32>::zeros(device, [15])?, Array::<u64>::zeros(device, [6])?);
        let paint = build(device, export_paint)?;
        let own =
            paint.call().arg(STEP).arg(0u8).arg(&brushes).arg(&picks).arg(STREAMS).arg(&mut canvas);
        // The length of `brushes`, the shapes of `picks` and `canvas`, and the range.
        let call = [2u64, 3, 5, 3, 5, 3, 5].into_iter().fold(own, |call, number| call.arg(number));
        // SAFETY: the hidden arguments are true, so the kernel checks itself.
        unsafe { call.arg(&mut fault).launch(Grid::new([3, 5]).group([2, 4]).padded()) }?;
        assert_eq!(canvas.to_vec()?, painted()?);
        assert_eq!(fault.to_vec()?[1..], [2, 1, 0, 7, 2]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn the_convention_for_local_memory_holds_in_both_languages() {
    each_driver(|device| {
        let mut values = Array::from_slice(device, &Vec::from_iter(1..=11u64))?;
        let (unused, mut fault) = (values.clone(), Array::<u64>::zeros(device, [6])?);
        let (spread, words) = (build(device, export_spread)?, Local::<[u64]>::per_item(1));
        let is_cuda = device.info().api() == Api::Cuda;

        // On CUDA the 9 declared bytes come first, and a local argument is where its memory starts.
        let mut call = spread.call().arg(&mut values);
        call = if is_cuda { call.arg(Local::<[u8]>::elements(9)).arg(16u32) } else { call };
        call =
            call.arg(words).arg(&unused).arg(11u64).arg(8u64).arg(11u64).arg(11u64).arg(&mut fault);
        call = if is_cuda { call.arg(16 + 64u32) } else { call };
        // SAFETY: the hidden arguments are true, so the kernel checks itself.
        unsafe { call.arg(words).launch(Grid::new(11).group(8).padded()) }?;
        assert_eq!((values.to_vec()?, fault.to_vec()?), (SPREAD.to_vec(), vec![0; 6]));
        Ok(())
    });
}

#[test]
fn a_bad_name_rank_or_folder_is_an_error() -> Result<()> {
    let mut none = Array::zeros(&Device::cpu(), [0])?;
    let mut rng = Generator::seeded(0);
    let call = stamp(STEP, &mut rng, &mut none);
    let export = |name: &str, rank| call.export(name, rank, Language::OpenClC);
    for name in ["", "a b", "../a", "a__b", "_a", "é", "a(){}", &"a".repeat(48)] {
        assert_refused(export(name, 2), ErrorKind::InvalidInput, &["cannot be exported as"]);
    }
    let longest = "a".repeat(47);
    assert_eq!(export(&longest, 3)?.entry(), format!("gridloom_{longest}"));
    for rank in [0, 1, 9, usize::MAX] {
        assert_refused(export("stamp", rank), ErrorKind::Launch, &["`stamp`"]);
    }
    let integers = Array::<i8>::zeros(&Device::cpu(), [0])?;
    let flat = spread(&mut integers.clone(), Local::elements(0), &integers).export(
        "a",
        2,
        Language::CudaC,
    );
    assert_refused(flat, ErrorKind::Launch, &["required group has rank 1"]);

    let file = tempfile::NamedTempFile::new()?;
    assert_refused(export("stamp", 2)?.save(file.path()), ErrorKind::Io, &["stamp.cl"]);
    Ok(())
}

#[kernel]
fn flip_and_negate(x: &mut [u32], y: &mut [i16]) {
    let i = global_id(0);
    (x[i], y[i]) = (!x[i], -y[i]);
}

#[test]
#[ignore = "needs clang"]
fn needs_tools_nvidias_compiler_gets_its_workarounds_from_opencl_c() -> Result<()> {
    let cpu = Device::cpu();
    let (mut x, mut y) = (Array::zeros(&cpu, [0])?, Array::zeros(&cpu, [0])?);
    let folder = tempfile::tempdir()?;
    flip_and_negate(&mut x, &mut y).export("flip", 1, Language::OpenClC)?.save(&folder)?;
    for (macro_option, has_ptx) in
        [("-D__NV_CL_C_VERSION=120", true), ("-U__NV_CL_C_VERSION", false)]
    {
        let mut clang = std::process::Command::new("clang-15");
        clang.args(["-E", "-cl-std=CL1.2", macro_option]).arg(folder.path().join("flip.cl"));
        let code = String::from_utf8(crate::support::run(&mut clang)).unwrap();
        assert_eq!([code.contains("\"sub.u32"), code.contains("\"mov.b32")], [has_ptx; 2]);
    }
    Ok(())
}

#[test]
fn what_the_calling_convention_cannot_describe_is_refused() -> Result<()> {
    #[derive(KernelArgs)]
    struct Both<'a>(&'a mut [u32], u32);
    #[kernel]
    fn of_struct(both: Both<'_>) {
        both.0[0] = both.1;
    }
    #[kernel]
    fn of_enum(x: &mut [[Option<u32>; 2]]) {
        x[0][1] = None;
    }
    #[kernel]
    fn of_view(x: &mut View<u32, 1>) {
        x[[global_linear_id()]] = 1;
    }
    let cpu = Device::cpu();
    let (mut x, mut options) = (Array::zeros(&cpu, [4])?, Array::zeros(&cpu, [0])?);
    let refused = |call: gridloom::Call<'_>, rank, cause| {
        assert_refused(call.export("k", rank, Language::CudaC), ErrorKind::Unsupported, &[cause]);
    };
    refused(of_struct(BothArgs(&mut x, 1)), 1, "`both`");
    refused(of_enum(&mut options), 1, "the enum in `x`");
    refused(of_view(&mut x), 4, "a grid of 4 axes");
    refused(of_view(&mut x.slice_mut(s![..;2])?), 1, "strided view");
    Ok(())
}

#[test]
fn an_exported_message_leaves_its_values_out_of_the_record() -> Result<()> {
    #[kernel]
    fn small(x: &mut [u32], a: u32, b: u32) {
        assert!(a < b, "{a} is not below {b} in {}", x.len());
        x.first_mut().into_iter().for_each(|first| *first = a);
    }
    #[kernel]
    fn plain(x: &mut [u32], a: u32, b: u32) {
        assert!(a < b);
        x.first_mut().into_iter().for_each(|first| *first = a);
    }
    let mut none = Array::zeros(&Device::cpu(), [0])?;
    let with_values = small(&mut none, 0, 0).export("k", 1, Language::OpenClC)?;
    let without = plain(&mut none, 0, 0).export("k", 1, Language::OpenClC)?;
    assert!(with_values.manifest().contains("{} is not below {} in {}"));
    let stores = |source: &str| source.matches("] = ").count();
    assert_eq!(stores(with_values.source()), stores(without.source()));
    Ok(())
}
