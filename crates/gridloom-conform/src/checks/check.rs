//! What a check is, and how one is declared.

use crate::finding::Finding;
use crate::rig::Rig;

type Body = dyn Fn(&Rig) -> Finding;

pub struct Check {
    /// A path, such as `limits/minimum/local_memory`.
    pub name: String,
    pub rule: String,
    /// Text that the driver must print meanwhile, which only the supervisor can see.
    pub prints: &'static str,
    body: Box<Body>,
}

impl Check {
    pub fn new(
        name: impl Into<String>,
        rule: impl Into<String>,
        body: impl Fn(&Rig) -> Finding + 'static,
    ) -> Self {
        Self { name: name.into(), rule: rule.into(), prints: "", body: Box::new(body) }
    }

    pub fn printing(self, prints: &'static str) -> Self {
        Self { prints, ..self }
    }

    /// Has the check start with `condition`, which may skip it.
    pub fn provided(self, condition: fn(&Rig) -> Finding) -> Self {
        let body = self.body;
        Self { body: Box::new(move |rig| condition(rig).and_then(|()| body(rig))), ..self }
    }

    pub fn family(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    pub fn run(&self, rig: &Rig) -> Finding {
        (self.body)(rig)
    }
}

/// Puts checks under one more part of a path.
pub fn within(part: &str, checks: impl IntoIterator<Item = Check>) -> Vec<Check> {
    let renamed = |check: Check| Check { name: format!("{part}/{}", check.name), ..check };
    checks.into_iter().map(renamed).collect()
}

/// Declares functions, and `written()`, which lists them as checks. Each one's comment is its rule.
macro_rules! written {
    ($($(#[doc = $rule:literal])+ fn $name:ident($rig:ident: &Rig) -> Finding $body:block)*) => {
        $(fn $name($rig: &Rig) -> Finding $body)*

        pub fn written() -> Vec<Check> {
            vec![$(Check::new(stringify!($name), concat!($($rule),+).trim(), $name)),*]
        }
    };
}

pub(crate) use written;

/// Words that all differ and follow no simple pattern, so that a misplaced one shows.
pub fn scrambled(count: usize) -> Vec<u32> {
    (1..=count as u32).map(|index| index.wrapping_mul(0x9E37_79B1).rotate_left(11)).collect()
}
