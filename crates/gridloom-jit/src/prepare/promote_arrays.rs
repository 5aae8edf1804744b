//! Turns a private array into variables, if every index into it is a constant.

use gridloom_ir::rewrite::{Edit, Table, rewrite};
use gridloom_ir::{Kernel, Memory, Op, Scalar, Space, Stmt, Type, walk};
use rustc_hash::FxHashMap;

/// Returns whether any array became variables.
pub fn run(kernel: &mut Kernel) -> bool {
    if kernel.private_bytes() == 0 {
        return false;
    }
    let definitions = Table::definitions(&kernel.body);
    let mut promoted: Vec<_> =
        kernel.regions.iter().map(|region| region.space == Space::Private).collect();
    walk(&kernel.body, &mut |statement| {
        if let Some((address, _)) = statement.access(kernel)
            && let Memory::Region(id) = address.memory
        {
            promoted[id.0 as usize] &=
                address.guard.is_none() && definitions.integer(address.index).is_some();
        }
    });
    // A scalar is only ever accessed as its own type.
    let mut variables = FxHashMap::default();
    rewrite(kernel, |b, statement| {
        let Some((address, scalar)) = statement.access(b.kernel()) else { return Edit::Keep };
        if !matches!(address.memory, Memory::Region(id) if promoted[id.0 as usize]) {
            return Edit::Keep;
        }
        let key = (address.memory, definitions.integer(address.index), scalar);
        let variable = *variables.entry(key).or_insert_with(|| b.variable(scalar));
        *statement = match *statement {
            Stmt::Store(_, value) => Stmt::Set(variable, value),
            _ => Stmt::Let(statement.results()[0], Op::Get(variable)),
        };
        Edit::Keep
    });
    for (region, _) in
        kernel.regions.iter_mut().zip(&promoted).filter(|(_, is_promoted)| **is_promoted)
    {
        region.ty = Type::Array(Type::from(Scalar::U8).into(), 0);
    }
    !variables.is_empty()
}
