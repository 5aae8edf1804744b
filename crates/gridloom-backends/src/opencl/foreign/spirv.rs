//! Reads the outline of a SPIR-V module: that it is whole, and what its kernels take.

use std::collections::BTreeMap;

use gridloom_ir::Scalar;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::foreign::{Declared, Parameter, Passing};
use crate::images::Access;
use crate::{Error, Result};

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
/// The specification's limit on ids. Drivers allocate by the bound that a module claims.
const MOST_IDS: u32 = 0x3f_ffff;

mod op {
    pub const NAME: u16 = 5;
    pub const MEMORY_MODEL: u16 = 14;
    pub const ENTRY_POINT: u16 = 15;
    pub const TYPE_INT: u16 = 21;
    pub const TYPE_FLOAT: u16 = 22;
    pub const TYPE_VECTOR: u16 = 23;
    pub const TYPE_IMAGE: u16 = 25;
    pub const TYPE_SAMPLER: u16 = 26;
    pub const TYPE_ARRAY: u16 = 28;
    pub const TYPE_STRUCT: u16 = 30;
    pub const TYPE_POINTER: u16 = 32;
    pub const TYPE_QUEUE: u16 = 37;
    pub const TYPE_PIPE: u16 = 38;
    pub const CONSTANT: u16 = 43;
    pub const FUNCTION: u16 = 54;
    pub const FUNCTION_PARAMETER: u16 = 55;
    pub const FUNCTION_END: u16 = 56;
    pub const FUNCTION_CALL: u16 = 57;
    pub const DECORATE: u16 = 71;
}

mod storage {
    pub const UNIFORM_CONSTANT: u32 = 0;
    pub const WORKGROUP: u32 = 4;
    pub const CROSS_WORKGROUP: u32 = 5;
    /// How a struct is passed by value.
    pub const FUNCTION: u32 = 7;
}

const PHYSICAL_32: u32 = 1;
const PHYSICAL_64: u32 = 2;
const OPENCL_MEMORY: u32 = 2;
const C_PACKED: u32 = 10;
const DIM_2D: u32 = 1;
const DIM_3D: u32 = 2;

/// A module of OpenCL kernels whose outline is sound.
pub struct SpirV {
    pub words: Vec<u32>,
    /// The major and minor numbers.
    pub version: [u8; 2],
    pub address_bits: usize,
    pub kernels: BTreeMap<String, Vec<Parameter>>,
}

impl SpirV {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let (words, rest) = bytes.as_chunks();
        let words: Vec<u32> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
        if words.first() != Some(&MAGIC) {
            return Err(damaged("it does not start with SPIR-V's magic number"));
        }
        let (Some(&[_, version, _, 1..=MOST_IDS, 0]), []) = (words.first_chunk(), rest) else {
            return Err(damaged("its header or its length is wrong"));
        };
        let (mut outline, mut position) = (Outline::default(), HEADER_WORDS);
        while let Some(&first) = words.get(position) {
            let end = position + (first >> 16) as usize;
            let operands = words.get(position + 1..end).ok_or_else(|| {
                damaged(&format!("the instruction at word {position} is cut short"))
            })?;
            outline.note(first as u16, operands);
            position = end;
        }
        let ([_, major, minor, _], (address_bits, kernels)) =
            (version.to_be_bytes(), outline.finish()?);
        Ok(Self { words, version: [major, minor], address_bits, kernels })
    }
}

fn damaged(how: &str) -> Error {
    Error::Compile(format!("the module is damaged: {how}"))
}

/// A type, as a parameter that has it and as a member of a struct.
#[derive(Clone, Default)]
struct SpirVType {
    passing: Passing,
    declared: Declared,
    /// The size and the alignment.
    layout: Option<(usize, usize)>,
    /// What a pointer to it is taken to point at.
    element: Declared,
}

impl SpirVType {
    fn value(name: String, scalars: &'static [Scalar], layout: Option<(usize, usize)>) -> Self {
        let declared = Declared { name, scalars, bytes: layout.map(|(size, _)| size) };
        Self { passing: Passing::Value, element: declared.clone(), declared, layout }
    }

    fn object(passing: Passing, name: &str) -> Self {
        Self { passing, declared: Declared::named(name), ..Self::default() }
    }

    fn scalar(name: &str, scalars: &'static [Scalar]) -> Self {
        Self::value(name.into(), scalars, Some((scalars[0].size(), scalars[0].size())))
    }
}

#[derive(Default)]
struct Outline {
    /// Zero unless the module is for OpenCL; nothing until it says.
    address_bits: Option<usize>,
    entry_points: Vec<(String, u32)>,
    names: FxHashMap<u32, String>,
    packed: FxHashSet<u32>,
    constants: FxHashMap<u32, usize>,
    types: FxHashMap<u32, SpirVType>,
    functions: FxHashMap<u32, Vec<Parameter>>,
    called: Vec<u32>,
    open_function: Option<(u32, Vec<Parameter>)>,
}

impl Outline {
    fn note(&mut self, opcode: u16, operands: &[u32]) {
        match (opcode, operands) {
            (op::MEMORY_MODEL, [PHYSICAL_32, OPENCL_MEMORY]) => self.address_bits = Some(32),
            (op::MEMORY_MODEL, [PHYSICAL_64, OPENCL_MEMORY]) => self.address_bits = Some(64),
            (op::MEMORY_MODEL, _) => self.address_bits = Some(0),
            (op::ENTRY_POINT, [_, id, name @ ..]) => self.entry_points.push((string(name), *id)),
            (op::NAME, [id, name @ ..]) => drop(self.names.insert(*id, string(name))),
            (op::DECORATE, &[id, C_PACKED]) => drop(self.packed.insert(id)),
            (op::CONSTANT, &[_, id, low, ..]) => drop(self.constants.insert(id, low as usize)),
            (op::FUNCTION, &[_, id, ..]) => self.open_function = Some((id, Vec::new())),
            (op::FUNCTION_PARAMETER, [ty, id]) => {
                let SpirVType { passing, declared, .. } = self.ty(ty);
                let name = self.names.get(id).cloned().unwrap_or_default();
                if let Some((_, parameters)) = &mut self.open_function {
                    parameters.push(Parameter { name, passing, ty: declared });
                }
            }
            (op::FUNCTION_END, _) => self.functions.extend(self.open_function.take()),
            (op::FUNCTION_CALL, &[_, _, function, ..]) => self.called.push(function),
            (_, &[id, ref rest @ ..]) => {
                let ty = self.declare(opcode, id, rest);
                self.types.extend(ty.map(|ty| (id, ty)));
            }
            _ => {}
        }
    }

    fn ty(&self, id: &u32) -> SpirVType {
        self.types.get(id).cloned().unwrap_or_default()
    }

    /// The type that an instruction declares. OpenCL's integers have no sign here.
    fn declare(&self, opcode: u16, id: u32, operands: &[u32]) -> Option<SpirVType> {
        use Scalar::*;
        Some(match (opcode, operands) {
            // `void *` becomes a pointer to bytes.
            (op::TYPE_INT, [8, _]) => {
                let element = Declared { name: "void".into(), ..Declared::default() };
                SpirVType { element, ..SpirVType::scalar("char", &[I8, U8, Bool]) }
            }
            (op::TYPE_INT, [16, _]) => SpirVType::scalar("short", &[I16, U16]),
            (op::TYPE_INT, [32, _]) => SpirVType::scalar("int", &[I32, U32]),
            (op::TYPE_INT, [64, _]) => SpirVType::scalar("long", &[I64, U64]),
            (op::TYPE_FLOAT, [16, ..]) => SpirVType::scalar("half", &[U16]),
            (op::TYPE_FLOAT, [32, ..]) => SpirVType::scalar("float", &[F32]),
            (op::TYPE_FLOAT, [64, ..]) => SpirVType::scalar("double", &[F64]),
            (op::TYPE_VECTOR, [lane, lanes @ 2..=16]) => {
                let Declared { name, scalars, bytes } = self.ty(lane).declared;
                let size = bytes?.checked_mul(lanes.next_power_of_two() as usize)?.max(1);
                SpirVType::value(format!("{name}{lanes}"), scalars, Some((size, size)))
            }
            (op::TYPE_ARRAY, [element, length]) => {
                let (SpirVType { layout, element, .. }, length) =
                    (self.ty(element), self.constants.get(length)?);
                let layout =
                    layout.and_then(|(size, align)| Some((size.checked_mul(*length)?, align)));
                SpirVType { element, ..SpirVType::value("array".into(), &[], layout) }
            }
            (op::TYPE_STRUCT, members) => {
                let name = self.names.get(&id).map_or("struct", |name| name);
                SpirVType::value(name.into(), &[], self.struct_layout(id, members))
            }
            (op::TYPE_POINTER, [class, target]) => {
                let SpirVType { declared, element, .. } = self.ty(target);
                let (passing, declared) = match *class {
                    storage::CROSS_WORKGROUP | storage::UNIFORM_CONSTANT => {
                        (Passing::Global, element)
                    }
                    storage::WORKGROUP => (Passing::Local, element),
                    storage::FUNCTION => (Passing::Value, declared),
                    _ => (Passing::Unknown, Declared::default()),
                };
                let size = self.address_bits?.max(32) / 8;
                SpirVType {
                    passing,
                    declared,
                    layout: Some((size, size)),
                    element: Declared::default(),
                }
            }
            // The zeros rule out depth images, arrays of images and multisampling.
            (op::TYPE_IMAGE, &[_, dim @ (DIM_2D | DIM_3D), 0, 0, 0, _, _, access @ 0..=2]) => {
                let rank = if dim == DIM_2D { 2 } else { 3 };
                let access =
                    [Access::ReadOnly, Access::WriteOnly, Access::ReadWrite][access as usize];
                let passing = Passing::Image { rank, access };
                SpirVType::object(passing, &format!("{access} image{rank}d_t"))
            }
            (op::TYPE_IMAGE, _) => SpirVType::object(Passing::Object, "OpTypeImage"),
            (op::TYPE_SAMPLER, _) => SpirVType::object(Passing::Sampler, "sampler_t"),
            (op::TYPE_QUEUE, _) => SpirVType::object(Passing::Object, "queue_t"),
            (op::TYPE_PIPE, _) => SpirVType::object(Passing::Object, "pipe"),
            _ => return None,
        })
    }

    fn struct_layout(&self, id: u32, members: &[u32]) -> Option<(usize, usize)> {
        let (end, align) = members.iter().try_fold((0usize, 1), |(end, widest), member| {
            let (size, align) = self.types.get(member)?.layout?;
            let align = if self.packed.contains(&id) { 1 } else { align };
            Some((end.checked_next_multiple_of(align)?.checked_add(size)?, align.max(widest)))
        })?;
        Some((end.checked_next_multiple_of(align)?, align))
    }

    /// The width of a pointer, and the kernels.
    fn finish(self) -> Result<(usize, BTreeMap<String, Vec<Parameter>>)> {
        let mut needed = self.called.iter().chain(self.entry_points.iter().map(|(_, id)| id));
        if self.open_function.is_some() || needed.any(|id| !self.functions.contains_key(id)) {
            return Err(damaged("a function is missing or cut short"));
        }
        match self.address_bits {
            Some(0) => Err(Error::Unsupported("the module is a shader, not for OpenCL".into())),
            Some(bits) if !self.entry_points.is_empty() => {
                let kernels = self.entry_points.into_iter();
                Ok((bits, kernels.map(|(name, id)| (name, self.functions[&id].clone())).collect()))
            }
            _ => Err(damaged("it has no kernel")),
        }
    }
}

/// The string that `words` start with.
fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}
