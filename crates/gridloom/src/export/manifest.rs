//! The manifest. It is a permanent format: fields may be added, and any other change is a new
//! version.

use std::collections::BTreeSet;

use gridloom_ir::analysis::Features;
use gridloom_ir::emit::local_region_bytes;
use gridloom_ir::lower::Scratch;
use gridloom_ir::{Access, Hidden, Kernel, Param, ParamKind, SiteId, SiteKind, Stmt, Type, walk};
use serde_json::{Value as Json, json};

use super::Language;

const VERSION: u32 = 1;

/// All that a manifest describes.
pub(super) struct Exported<'a> {
    pub language: Language,
    pub entry: &'a str,
    pub source_file: &'a str,
    /// The kernel before lowering, which still has its checks.
    pub source: &'a Kernel,
    pub kernel: &'a Kernel,
    pub features: Features,
    pub scratch: Option<Scratch>,
    /// The positions of the `Rng` parameters.
    pub generators: Vec<usize>,
    pub rank: usize,
    pub padded: bool,
    pub subgroup_width: usize,
}

impl Exported<'_> {
    pub(super) fn to_json(&self) -> Json {
        let (language, options) = match (self.language, self.kernel.fast_math) {
            (Language::OpenClC, false) => ("opencl-c", "-cl-std=CL1.2"),
            (Language::OpenClC, true) => {
                ("opencl-c", "-cl-std=CL1.2 -cl-unsafe-math-optimizations")
            }
            (Language::CudaC, false) => ("cuda-c", "--fmad=false"),
            (Language::CudaC, true) => ("cuda-c", "--use_fast_math"),
        };
        let Features { f64, atomics_64, prints, constant_bytes, .. } = self.features;
        let arguments = self.kernel.params.iter().enumerate().map(|it| self.argument(it));
        json!({
            "format": "gridloom-kernel",
            "version": VERSION,
            "language": language,
            "source": self.source_file,
            "entry": self.entry,
            "options": Vec::from_iter(options.split(' ')),
            "needs": {
                "f64": f64,
                "atomics_64": atomics_64,
                "printf": prints,
                "local_bytes": local_region_bytes(self.kernel),
                "constant_bytes": constant_bytes,
            },
            "grid": {
                "rank": self.rank,
                "required_group": self.kernel.required_group,
                "padding": if self.padded { "runs" } else { "skipped" },
                "subgroup_width": self.subgroup_width,
            },
            "arguments": Vec::from_iter(arguments),
            "faults": self.faults(),
        })
    }

    fn argument(&self, (position, param): (usize, &Param)) -> Json {
        let mut argument = match param.hidden {
            None if self.generators.contains(&position) => json!({ "role": "generator" }),
            None => json!({ "role": "source" }),
            Some(Hidden::Len(of)) => json!({ "role": "length", "of": of.0 }),
            Some(Hidden::Dim(of, axis)) => json!({ "role": "extent", "of": of.0, "axis": axis }),
            Some(Hidden::Range(axis)) => json!({ "role": "range", "axis": axis }),
            Some(Hidden::Faults) => json!({ "role": "fault" }),
            Some(Hidden::Scratch) => {
                let per_item = self.scratch.as_ref().is_some_and(|scratch| scratch.per_item);
                json!({ "role": "scratch", "per_item": per_item })
            }
            Some(other) => unreachable!("an exported kernel takes no {other:?}"),
        };
        let (kind, ty) = match &param.kind {
            ParamKind::Value(ty) => ("value", ty),
            ParamKind::Local { element } => ("local", element),
            ParamKind::Buffer { element, access, rank, .. } => {
                argument["writable"] = json!(*access != Access::Read);
                argument["rank"] = json!(rank);
                ("buffer", element)
            }
        };
        argument["name"] = json!(param.name);
        argument["kind"] = json!(kind);
        argument["type"] = layout(ty);
        argument
    }

    /// The checks that the optimiser could not drop.
    fn faults(&self) -> Vec<Json> {
        let mut checked = BTreeSet::new();
        walk(&self.source.body, &mut |statement| {
            if let Stmt::Check { site, .. } = statement {
                checked.insert(*site);
            }
        });
        let fault = |id: SiteId| {
            let site = self.source.site(id);
            let kind = match &site.kind {
                SiteKind::Index(_) => "index",
                SiteKind::NegativeIndex(_) => "negative_index",
                SiteKind::Assertion(_) | SiteKind::Formatted(..) => "assertion",
            };
            let text = site.kind.text();
            json!({ "code": id.0 + 1, "kind": kind, "text": text, "at": site.at.to_string() })
        };
        checked.into_iter().map(fault).collect()
    }
}

fn layout(ty: &Type) -> Json {
    let mut described = match ty {
        Type::Scalar(scalar) => json!({ "kind": "scalar", "name": scalar.to_string() }),
        Type::Array(element, length) => {
            json!({ "kind": "array", "element": layout(element), "length": length })
        }
        Type::Struct { name, fields, .. } => {
            let fields = (fields.iter())
                .map(|it| json!({ "name": it.name, "offset": it.offset, "type": layout(&it.ty) }));
            json!({ "kind": "struct", "name": name, "fields": Vec::from_iter(fields) })
        }
    };
    described["size"] = json!(ty.size());
    described["align"] = json!(ty.align());
    described
}
