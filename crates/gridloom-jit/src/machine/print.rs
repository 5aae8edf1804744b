//! Machine code as text, for people to read.

use std::fmt::{self, Display, Formatter};

use super::{Edge, Function, Inst, Reg, Source};

impl Function {
    fn names(&self, regs: &[Reg]) -> String {
        let name = |&reg: &Reg| match self.source(reg) {
            Source::Computed => format!("r{}", reg.0),
            Source::Undefined => "_".into(),
            Source::Frame => "frame".into(),
            Source::Input(word) => format!("input{word}"),
            Source::Bits(bits) => format!("{bits:#x}"),
            Source::Bytes(_) => format!("table{}", reg.0),
        };
        regs.iter().map(name).collect::<Vec<_>>().join(", ")
    }

    fn text(&self, Inst { op, ty, out, args }: &Inst) -> String {
        let out = out.map(|out| format!("r{} = ", out.0)).unwrap_or_default();
        let lanes = if ty.is_vector { "[]" } else { "" };
        format!("{out}{op:?} {}{lanes} {}", ty.lane, self.names(args))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let edge = |edge: &Edge| format!("block{}({})", edge.to, self.names(&edge.args));
        for (number, block) in self.blocks.iter().enumerate() {
            if block.insts.is_empty() && block.exit.edges.is_empty() {
                continue;
            }
            let cold = if block.is_cold { " cold" } else { "" };
            let head =
                block.loop_end.map(|last| format!(" loop to block{last}")).unwrap_or_default();
            writeln!(f, "block{number}({}){cold}{head}", self.names(&block.params))?;
            block.insts.iter().try_for_each(|inst| writeln!(f, "  {}", self.text(inst)))?;
            match (&block.exit.test, &block.exit.edges[..]) {
                (Some(test), [yes, no]) => {
                    writeln!(f, "  if {} then {} else {}", self.text(test), edge(yes), edge(no))?;
                }
                (_, [only]) => writeln!(f, "  {}", edge(only))?,
                _ => writeln!(f, "  return")?,
            }
        }
        Ok(())
    }
}
