//! Takes a case through the passes to a device, and compares what comes of it.

use gridloom_backends::{Argument, Command, Dispatch, Info, Program};
use gridloom_ir::DriverBug::{FlushesDenormals, InexactDivision};
use gridloom_ir::analysis::{Features, Stage, check_uniformity, verify};
use gridloom_ir::lower::{Lowering, Target, Variant};
use gridloom_ir::{
    Access, Block, Constant, FaultRecord, Hidden, Kernel, Op, Param, ParamKind, Scalar, Site,
    SiteId, SiteKind, Stmt, simplify,
};

use super::case::Case;
use super::reference::Expected;
use crate::harness::{Device, bytes, value};

/// The elements that lie around an argument in its buffer, which must stay as they are.
const MARGIN: usize = 3;
const MARGIN_BYTE: u8 = 0x5a;

type Margins = (Vec<u8>, Vec<u8>);

/// Whether the device has all that the case needs, and computes its floats exactly.
pub fn suits(case: &Case, Info { limits, bugs, .. }: &Info) -> bool {
    let inexact = [FlushesDenormals, InexactDivision].into_iter().any(|it| bugs.has(it));
    let mut extents = case.grid.group.iter().rev().zip(limits.group_extents);
    (limits.f64 || !Features::of(&case.kernel).f64)
        && !(inexact && case.kernel.values.contains(&Scalar::F32))
        && extents.all(|(&size, limit)| size <= limit)
        && case.grid.group_items() <= limits.group_size
}

pub struct Trial<'a> {
    pub case: &'a Case,
    lowering: Lowering,
    pub lowered: Kernel,
}

impl<'a> Trial<'a> {
    pub fn new(case: &'a Case, target: Target) -> Self {
        let (mut kernel, grid) = (case.kernel.clone(), &case.grid);
        simplify(&mut kernel);
        verify(&kernel, Stage::Source).unwrap();
        check_uniformity(&kernel).unwrap();
        let lowering = Lowering::new(kernel, target);
        let mut lowered = lowering.finish(Variant {
            rank: grid.range.len() as u8,
            ragged: std::array::from_fn(|axis| grid.range.get(axis) != grid.extents().get(axis)),
            padded: grid.padded,
            offset: grid.offset.iter().any(|&first| first != 0),
            several_passes: grid.split.is_some(),
        });
        let at = std::panic::Location::caller().into();
        lowered.sites.push(Site { kind: SiteKind::Index(String::new()), at });
        locate_accesses(&mut lowered.body, SiteId(lowered.sites.len() as u32 - 1));
        verify(&lowered, Stage::Lowered).unwrap();
        Self { case, lowering, lowered }
    }

    /// Says what is wrong, if anything is. Gives `false` if the compiled kernel is too large for
    /// its group.
    pub fn run(&self, device: &Device, expected: &Expected) -> Result<bool, String> {
        let program = device.0.compile(&self.lowered, None).map_err(|error| error.to_string())?;
        if program.max_group() < self.case.grid.group_items() {
            return Ok(false);
        }
        let faults = device.upload(&[0u8; FaultRecord::BYTES]);
        let argument = |(position, param): (usize, &Param)| match (&param.kind, param.hidden) {
            (_, Some(Hidden::Faults)) => Argument::Buffer(faults.clone()),
            (_, Some(hidden)) => self.hidden(hidden),
            (kind, None) => {
                let data: Vec<_> = self.case.arguments[position].iter().flat_map(bytes).collect();
                match kind {
                    ParamKind::Value(_) => Argument::Value(data.into()),
                    ParamKind::Local { .. } => Argument::Local(data.len()),
                    ParamKind::Buffer { .. } => {
                        let (before, after) = self.margins(device, kind);
                        device.input(&[before, data, after].concat())
                    }
                }
            }
        };
        let arguments: Vec<_> = self.lowered.params.iter().enumerate().map(argument).collect();
        // SAFETY: the reference has run the kernel within its arrays, and `suits` checked the rest.
        let submitted = unsafe { device.0.submit(&self.passes(&program, &arguments)) };
        submitted.map_err(|error| error.to_string())?;

        match FaultRecord::decode(&device.read(&faults, FaultRecord::BYTES)) {
            None if expected.faults.is_empty() => {}
            Some(fault) if expected.faults.contains(&fault) => {}
            seen => {
                return Err(format!("the fault is {seen:?}, not {:?}", expected.faults.first()));
            }
        }
        let mut all = self.lowered.params.iter().zip(&arguments).zip(&expected.arguments);
        all.try_for_each(|((param, argument), elements)| {
            compare(device, param, self.margins(device, &param.kind), argument, elements)
        })?;
        Ok(true)
    }

    /// What lies before and after a buffer argument.
    fn margins(&self, device: &Device, kind: &ParamKind) -> Margins {
        let ParamKind::Buffer { element, windowed, access, .. } = kind else {
            return Margins::default();
        };
        // A margin shows a stray store, but keeps a stray load from the guard page. On a device
        // that catches those, no input has a margin after it, nor the outputs of half the kernels.
        let is_tight = device.0.info().checks_accesses
            && (*access == Access::Read || self.case.kernel.values.len().is_multiple_of(2));
        let margin =
            |is_there: bool| vec![MARGIN_BYTE; usize::from(is_there) * MARGIN * element.size()];
        (margin(*windowed), margin(!is_tight))
    }

    /// As in a launch of one pass.
    fn hidden(&self, hidden: Hidden) -> Argument {
        let grid = &self.case.grid;
        let number = match hidden {
            Hidden::Offset(_) => MARGIN,
            Hidden::Len(id) => self.case.arguments[id.0 as usize].len(),
            Hidden::Range(axis) => grid.range[usize::from(axis)],
            Hidden::GridOffset(axis) => grid.offset[usize::from(axis)],
            Hidden::GroupCount(axis) => grid.groups()[usize::from(axis)],
            Hidden::LocalSize(axis) => grid.group[usize::from(axis)],
            Hidden::FirstGroup(_) => 0,
            Hidden::FaultSlot => return value(0u32),
            Hidden::Scratch => {
                let scratch = self.lowering.scratch().unwrap();
                let elements = if scratch.per_item { grid.group_items() } else { 1 };
                return Argument::Local(elements * scratch.element.size());
            }
            Hidden::Dim(..) | Hidden::PassGroups(_) | Hidden::Faults => {
                unreachable!("{hidden:?} is not a number here")
            }
        };
        value(number as u64)
    }

    /// A split launch runs one group along its axis, and then the rest.
    fn passes(&self, program: &Program, arguments: &[Argument]) -> Vec<Command> {
        let grid = &self.case.grid;
        let native = |axes: &[usize]| [0, 1, 2].map(|d| *axes.iter().nth_back(d).unwrap_or(&1));
        let group = native(&grid.group);
        let group = if self.lowering.is_flat() { [grid.group_items(), 1, 1] } else { group };
        let pass = |axis: usize, part: std::ops::Range<usize>| {
            let (mut groups, mut arguments) = (grid.groups(), arguments.to_vec());
            groups[axis] = part.len();
            let is_first_group =
                |param: &Param| param.hidden == Some(Hidden::FirstGroup(axis as u8));
            if let Some(position) = self.lowered.params.iter().position(is_first_group) {
                arguments[position] = value(part.start as u64);
            }
            let (program, arguments) = (program.clone(), arguments.into());
            Command::Dispatch(Dispatch::new(program, arguments, native(&groups), group))
        };
        match grid.split {
            Some(axis) => vec![pass(axis, 0..1), pass(axis, 1..grid.groups()[axis])],
            None => vec![pass(0, 0..grid.groups()[0])],
        }
    }
}

/// Checked mode watches only the accesses that have a site.
fn locate_accesses(block: &mut Block, site: SiteId) {
    for statement in block {
        if let Stmt::Store(address, _)
        | Stmt::Let(_, Op::Load(address) | Op::Atomic(_, address, _)) = statement
        {
            address.site = Some(site);
        }
        statement.blocks_mut().for_each(|inner| locate_accesses(inner, site));
    }
}

fn compare(
    device: &Device,
    Param { name, kind, .. }: &Param,
    (before, after): Margins,
    argument: &Argument,
    expected: &[Option<Constant>],
) -> Result<(), String> {
    let (Argument::Buffer(buffer), ParamKind::Buffer { element, .. }) = (argument, kind) else {
        return Ok(());
    };
    let size = element.size();
    let seen: Vec<u8> = device.read(buffer, before.len() + expected.len() * size + after.len());
    if !(seen.starts_with(&before) && seen.ends_with(&after)) {
        return Err(format!("it wrote outside `{name}`"));
    }
    for (index, (seen, expected)) in seen[before.len()..].chunks(size).zip(expected).enumerate() {
        if let Some(expected) = expected.as_ref().map(bytes).filter(|expected| expected != seen) {
            return Err(format!("{name}[{index}] is {seen:02x?}, not {expected:02x?}"));
        }
    }
    Ok(())
}
