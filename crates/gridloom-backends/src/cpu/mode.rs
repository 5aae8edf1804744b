//! Whether the CPU device generates code, and for which instruction set.

use std::{env, fmt};

use gridloom_jit::{Isa, check_executable_memory};

use crate::{Error, Result};

/// Names an instruction set, or `interpreter`.
const VARIABLE: &str = "GRIDLOOM_ISA";

#[derive(Clone)]
pub enum Mode {
    Native(Isa),
    /// Holds the reason why no code is generated, for the device's name.
    Interpreted(String),
    Checked,
}

impl Mode {
    /// The modes that this process can use, the fastest first.
    pub fn usable() -> Vec<Self> {
        let (isas, reason) = match (Isa::available(), check_executable_memory()) {
            (isas, _) if isas.is_empty() => (isas, "no code generator for this processor".into()),
            (isas, Ok(())) => (isas, format!("by {VARIABLE}")),
            (_, Err(refusal)) => (Vec::new(), refusal.to_string()),
        };
        isas.into_iter().map(Self::Native).chain([Self::Interpreted(reason)]).collect()
    }

    /// The mode that `GRIDLOOM_ISA` names, if that variable is set.
    pub fn requested() -> Result<Option<Self>> {
        let Some(asked) = env::var_os(VARIABLE).filter(|asked| !asked.is_empty()) else {
            return Ok(None);
        };
        let (modes, word) =
            (Self::usable(), asked.to_string_lossy().trim().replace('-', "").to_lowercase());
        let found = modes.iter().find(|mode| mode.word() == word).cloned();
        found.map(Some).ok_or_else(|| {
            let (asked, words) =
                (asked.display(), modes.iter().map(Self::word).collect::<Vec<_>>().join(", "));
            Error::InvalidInput(format!(
                "{VARIABLE}: `{asked}` is none of those that run here: {words}"
            ))
        })
    }

    /// The mode's name in `GRIDLOOM_ISA`.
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
