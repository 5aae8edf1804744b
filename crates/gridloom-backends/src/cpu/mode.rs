//! Whether the CPU device generates code, and for which instruction set.

use std::{env, fmt};

use gridloom_jit::{Isa, check_executable_memory};

use crate::{Error, Result};

/// Names an instruction set, or `interpreter`.
const VARIABLE: &str = "GRIDLOOM_ISA";

#[derive(Clone)]
pub enum Mode {
    Native(Isa),
    /// With the reason why.
    Interpreted(String),
    Checked,
}

impl Mode {
    /// Those that this process can use and the variable allows, the fastest first.
    pub fn available() -> Result<Vec<Self>> {
        let isas = Isa::available();
        let (usable, reason) = match check_executable_memory() {
            Ok(()) if isas.is_empty() => (&[][..], "this processor has no code generator".into()),
            Ok(()) => (&isas[..], format!("by {VARIABLE}")),
            Err(refusal) => (&[][..], refusal.to_string()),
        };
        let mut modes: Vec<_> =
            usable.iter().copied().map(Self::Native).chain([Self::Interpreted(reason)]).collect();
        let Some(asked) = env::var_os(VARIABLE).filter(|asked| !asked.is_empty()) else {
            return Ok(modes);
        };
        let names: Vec<_> = modes.iter().map(Self::word).collect();
        let word = asked.to_string_lossy().trim().replace('-', "").to_lowercase();
        modes.retain(|mode| mode.word() == word);
        if modes.is_empty() {
            let (asked, names) = (asked.display(), names.join(", "));
            return Err(Error::InvalidInput(format!(
                "{VARIABLE}: `{asked}` is none of those that run here: {names}"
            )));
        }
        Ok(modes)
    }

    /// What the variable calls it.
    fn word(&self) -> String {
        match self {
            Self::Native(isa) => isa.name().replace('-', "").to_lowercase(),
            _ => "interpreter".into(),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Native(isa) => f.write_str(isa.name()),
            Self::Interpreted(reason) => write!(f, "interpreter: {reason}"),
            Self::Checked => f.write_str("interpreter"),
        }
    }
}
