//! Declares memory and accesses it.
//!
//! Each piece of memory is an array of one scalar, its *cell*. An access of another type, to a
//! struct's member for one, goes through a pointer that may alias anything.

use super::dialect::AddressSpace;
use super::emitter::{Emitter, convert};
use super::local_end;
use super::text::{commas, identifier};
use crate::{Address, AtomicOp, Memory, ParamId, ParamKind, RegionId, Scalar, Space, Type, Value};

/// The unsigned integer with a type's alignment.
fn aligned_word(ty: &Type) -> Scalar {
    match ty.align() {
        1 => Scalar::U8,
        2 => Scalar::U16,
        4 => Scalar::U32,
        _ => Scalar::U64,
    }
}

/// The one scalar that a type is made of, or else a word that aligns it.
pub(super) fn cell(ty: &Type) -> Scalar {
    match ty {
        Type::Scalar(scalar) => scalar.stored(),
        Type::Array(element, _) => cell(element),
        Type::Struct { fields, .. } => {
            let mut cells = fields.iter().map(|field| cell(&field.ty));
            let first = cells.next().filter(|&first| cells.all(|other| other == first));
            first.unwrap_or_else(|| aligned_word(ty))
        }
    }
}

impl Emitter<'_> {
    pub fn memory_name(&self, memory: Memory) -> String {
        let prefix = match memory {
            Memory::Param(id) => format!("p{}", id.0),
            Memory::Region(id) => format!("r{}", id.0),
        };
        identifier(&prefix, self.kernel.memory_name(memory))
    }

    fn place(&self, memory: Memory) -> (AddressSpace, Scalar) {
        match memory {
            Memory::Param(id) => match &self.kernel.param(id).kind {
                ParamKind::Buffer { element, .. } => (AddressSpace::Global, cell(element)),
                ParamKind::Local { element } => (AddressSpace::Local, cell(element)),
                ParamKind::Value(_) => unreachable!("a value parameter has no address"),
            },
            Memory::Region(id) => {
                let region = self.kernel.region(id);
                match region.space {
                    Space::Local => (AddressSpace::Local, cell(&region.ty)),
                    Space::Private => (AddressSpace::Private, cell(&region.ty)),
                    // An initialiser has no way to spell each NaN, so tables hold bits.
                    Space::Constant(_) => (AddressSpace::Constant, aligned_word(&region.ty)),
                }
            }
        }
    }

    pub fn declare_memory(&mut self) {
        let (kernel, arena) = (self.kernel, self.dialect.local_arena());
        for (index, region) in kernel.regions.iter().enumerate() {
            let memory = Memory::Region(RegionId(index as u32));
            let (space, cell) = self.place(memory);
            let cells = region.ty.size().div_ceil(cell.size()).max(1);
            let array = format!("{cell} {}[{cells}]", self.memory_name(memory));
            match (&region.space, arena) {
                (Space::Constant(leaves), _) => {
                    let words = self.table(&region.ty, leaves, cell, cells);
                    let qualifier = self.dialect.table_qualifier();
                    self.define_once(format!("{qualifier}{array} = {{\n{words}}};"));
                }
                (Space::Local, Some(arena)) => {
                    let start = local_end(&kernel.regions[..=index]) - region.ty.size();
                    self.carve(memory, arena, &start.to_string());
                }
                _ => self.line(format!("{}{array};", self.dialect.qualifier(space))),
            }
        }
        for (index, param) in kernel.params.iter().enumerate() {
            if let (ParamKind::Local { .. }, Some(arena)) = (&param.kind, arena) {
                self.carve(Memory::Param(ParamId(index as u32)), arena, &format!("start{index}"));
            }
        }
    }

    fn carve(&mut self, memory: Memory, arena: &str, start: &str) {
        let (name, (_, cell)) = (self.memory_name(memory), self.place(memory));
        self.line(format!("{cell} *const {name} = ({cell} *)({arena} + {start});"));
    }

    /// The lines of an initialiser. Devices are little-endian.
    fn table(&self, ty: &Type, leaves: &[u64], cell: Scalar, cells: usize) -> String {
        let mut words = ty.pack(leaves, cell.size());
        words.resize(cells, 0);
        let line = |words: &[u64]| commas(words.iter().map(|word| format!("{word:#x}")));
        words.chunks(8).map(|words| format!("    {},\n", line(words))).collect()
    }

    /// A pointer to the start of memory, as an operand that can be indexed.
    fn pointer(&self, memory: Memory, scalar: Scalar) -> String {
        let (name, (space, cell)) = (self.memory_name(memory), self.place(memory));
        if scalar == cell {
            return name;
        }
        format!("(({}{} *){name})", self.dialect.qualifier(space), self.aliasing(scalar))
    }

    /// The name of a type like `scalar` that may alias anything.
    fn aliasing(&self, scalar: Scalar) -> String {
        self.define_once(format!("typedef {scalar} __attribute__((may_alias)) any_{scalar};"));
        format!("any_{scalar}")
    }

    fn element(&self, address: &Address, scalar: Scalar) -> String {
        format!("{}[{}]", self.pointer(address.memory, scalar.stored()), self.value(address.index))
    }

    fn guarded(&self, address: &Address, access: String, otherwise: &str) -> String {
        match address.guard {
            Some(guard) => format!("{} ? {access} : {otherwise}", self.value(guard)),
            None => access,
        }
    }

    fn assign(&mut self, address: &Address, target: &str, value: &str) {
        let guard = address.guard.map(|guard| format!("if ({}) ", self.value(guard)));
        self.line(format!("{}{target} = {value};", guard.unwrap_or_default()));
    }

    pub fn load(&self, address: &Address, scalar: Scalar) -> String {
        let element = self.arm(self.element(address, scalar), scalar);
        self.guarded(address, element, &self.number(scalar.stored(), 0))
    }

    /// As [`load`](Self::load), but so that the compiler cannot repeat it later.
    pub fn pinned_load(&self, address: &Address, scalar: Scalar) -> String {
        // A private array may be `volatile` already, and compilers warn of a second.
        let space = self.dialect.qualifier(self.place(address.memory).0).replace("volatile ", "");
        let cell = self.aliasing(scalar.stored());
        let element = format!("*(volatile {space}{cell} *)&{}", self.element(address, scalar));
        self.guarded(address, self.arm(element, scalar), &self.number(scalar.stored(), 0))
    }

    pub fn store(&mut self, address: &Address, value: Value) {
        let target = self.element(address, self.kernel.type_of(value));
        self.assign(address, &target, &self.value(value));
    }

    /// The type of a vector of `lanes` times `lane`, and the one at the address of a `scalar`.
    fn vector_at(
        &self,
        address: &Address,
        scalar: Scalar,
        (lane, lanes): (Scalar, usize),
    ) -> (String, String) {
        let name = format!("{lane}x{lanes}");
        self.define_once(self.dialect.vector_type(&name, lane, lanes));
        let qualifier = self.dialect.qualifier(self.place(address.memory).0);
        let vector = format!("*({qualifier}{name} *)&{}", self.element(address, scalar));
        (name, vector)
    }

    pub fn load_vector(&mut self, values: &[Value], address: &Address) {
        let (scalar, count) = (self.kernel.type_of(values[0]).stored(), values.len());
        let in_words = scalar.size() == 1 && count >= 4 && self.dialect.loads_bytes_as_words();
        let (lane, lanes) = if in_words { (Scalar::U32, count / 4) } else { (scalar, count) };
        let (name, vector) = self.vector_at(address, scalar, (lane, lanes));
        let zeros = commas((0..lanes).map(|_| self.number(lane, 0)));
        let loaded = self.guarded(address, vector, &self.dialect.vector(&name, &zeros));
        let whole = format!("vector{}", values[0].0);
        self.line(format!("const {name} {whole} = {loaded};"));
        for (place, &value) in values.iter().enumerate() {
            let member = match in_words {
                true => format!("({scalar})({whole}.s{} >> {})", place / 4, place % 4 * 8),
                false => format!("{whole}.s{place:x}"),
            };
            self.bind(value, &member);
        }
    }

    pub fn store_vector(&mut self, address: &Address, values: &[Value]) {
        let scalar = self.kernel.type_of(values[0]).stored();
        let (name, vector) = self.vector_at(address, scalar, (scalar, values.len()));
        let members = commas(values.iter().map(|&value| self.value_as(value, scalar)));
        self.assign(address, &vector, &self.dialect.vector(&name, &members));
    }

    pub fn atomic(&self, op: AtomicOp, address: &Address, operand: Value) -> String {
        let scalar = self.kernel.type_of(operand);
        if op == AtomicOp::Load && self.dialect.is_nvidia() {
            // There, a volatile load is a relaxed atomic one.
            return self.pinned_load(address, scalar);
        }
        if scalar.is_float() {
            self.dialect.float_atomic_add(scalar).into_iter().for_each(|it| self.define_once(it));
            return self.atomic_call(Some(op), address, &self.value(operand), scalar, scalar);
        }
        // Only `min` and `max` depend on the sign, and CUDA has some others only as unsigned.
        let ordered = matches!(op, AtomicOp::Min | AtomicOp::Max);
        let native = if ordered { scalar } else { scalar.unsigned() };
        let (op, operand) = match op {
            AtomicOp::Load => (AtomicOp::Add, self.number(native, 0)),
            AtomicOp::Sub => (AtomicOp::Add, format!("0U - {}", self.value_as(operand, native))),
            _ => (op, self.value_as(operand, native)),
        };
        self.atomic_call(Some(op), address, &operand, native, scalar)
    }

    pub fn compare_exchange(&self, address: &Address, expected: Value, new: Value) -> String {
        let scalar = self.kernel.type_of(new);
        let operands = commas([expected, new].map(|value| self.value_as(value, scalar.unsigned())));
        self.atomic_call(None, address, &operands, scalar.unsigned(), scalar)
    }

    fn atomic_call(
        &self,
        op: Option<AtomicOp>,
        address: &Address,
        operands: &str,
        native: Scalar,
        result: Scalar,
    ) -> String {
        let function = self.dialect.atomic(op, native);
        let call = format!("{function}(&{}, {operands})", self.element(address, native));
        self.guarded(address, convert(call, native, result), &self.number(result, 0))
    }
}
